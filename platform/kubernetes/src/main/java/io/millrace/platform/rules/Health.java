package io.millrace.platform.rules;

/** The health of one object. Bad health is a result, not an error. */
public record Health(Status status, String message) {

    /** kstatus's statuses. */
    public enum Status {
        CURRENT("Current"),
        IN_PROGRESS("InProgress"),
        FAILED("Failed"),
        TERMINATING("Terminating"),
        NOT_FOUND("NotFound"),
        UNKNOWN("Unknown");

        private final String word;

        Status(String word) {
            this.word = word;
        }

        public String word() {
            return word;
        }
    }

    public static Health current(String message) {
        return new Health(Status.CURRENT, message);
    }

    static Health inProgress(String message) {
        return new Health(Status.IN_PROGRESS, message);
    }

    static Health failed(String message) {
        return new Health(Status.FAILED, message);
    }
}
