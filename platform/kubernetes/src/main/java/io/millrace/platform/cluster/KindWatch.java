package io.millrace.platform.cluster;

/** A metadata-only watch on one kind in one cluster. It keeps nothing, and only tells of changes. */
public interface KindWatch {
    /** Must not block. */
    interface Listener {
        void changed(String namespace, String name, ObjectVersion sighting);

        /** Changes may have been missed. */
        void gap();
    }

    /** After this, a change is either told of or followed by a gap. */
    void awaitStart() throws InterruptedException;

    /** Whether a change would be told of now. */
    boolean live();

    void stop();
}
