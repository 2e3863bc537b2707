package io.millrace.platform.resource;

import java.util.Optional;

/** The most objects that a run may delete unasked: a count, or a share of the inventory. */
public record PruneLimit(int amount, boolean percent) {
    public static final PruneLimit OFF = new PruneLimit(Integer.MAX_VALUE, false);
    public static final PruneLimit ALL = new PruneLimit(100, true);
    public static final String FORM = "a count such as 10, a share such as 50%, or off";

    public static Optional<PruneLimit> parse(String text) {
        if (text.equalsIgnoreCase("off")) {
            return Optional.of(OFF);
        }
        return text.matches("[0-9]{1,9}%?")
                ? Optional.of(new PruneLimit(Integer.parseInt(text.replace("%", "")), text.endsWith("%")))
                : Optional.empty();
    }

    public boolean exceededBy(int deletes, int inventory) {
        return percent ? 100L * deletes > (long) amount * inventory : deletes > amount;
    }

    @Override
    public String toString() {
        return amount + (percent ? "%" : "");
    }
}
