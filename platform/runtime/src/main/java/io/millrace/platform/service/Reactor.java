package io.millrace.platform.service;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.util.concurrent.TimeUnit;

/** A small Vert.x instance that can be closed like anything else. */
public final class Reactor implements AutoCloseable {
    private final Vertx vertx;

    public Reactor() {
        // The JDK's resolver honours /etc/hosts and nsswitch as every other client in the process does.
        System.setProperty("vertx.disableDnsResolver", "true");
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(2)
                .setUseDaemonThread(true)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
    }

    public Vertx vertx() {
        return vertx;
    }

    @Override
    public void close() {
        settle(vertx.close());
    }

    /** Waits for a close, but not for ever: its last notice can be lost as the event loops end. */
    static void settle(Future<Void> closing) {
        closing.toCompletionStage()
                .toCompletableFuture()
                .completeOnTimeout(null, 5, TimeUnit.SECONDS)
                .join();
    }
}
