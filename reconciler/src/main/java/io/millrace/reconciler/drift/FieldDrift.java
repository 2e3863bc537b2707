package io.millrace.reconciler.drift;

/** One way in which an object has drifted. The manager is empty where the cluster does not say. */
public record FieldDrift(String field, String manager) {
    public static final FieldDrift DELETED = new FieldDrift("the object was deleted", "");

    @Override
    public String toString() {
        return manager.isEmpty() ? field : field + " by " + manager;
    }
}
