package io.millrace.platform.service;

import java.io.IOException;

/** One of the four services. Its class carries its flags as picocli annotations. */
public interface Service {

    /** Such as {@code source-watcher}. */
    String name();

    ServiceOptions options();

    /**
     * Wires the service's parts and hands them to the session, which closes them. It is called again, with a new
     * session, after a failure or when the log has been replaced.
     */
    void start(Session session) throws IOException, InterruptedException;
}
