package io.millrace.platform.service;

import io.millrace.platform.work.Threads;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Takes requests' bodies off the event loop, within bounds on their size, their time and their number. */
public final class Uploads implements AutoCloseable {
    private static final int MAX_BODY_BYTES = 3 << 20;
    private static final long BODY_MILLIS = 15_000;
    private static final int WORKERS = 8;

    /** The most that all bodies hold together, while they arrive or wait for a worker. */
    private static final int MAX_HELD_BYTES = 96 << 20;

    private final Vertx vertx;
    private final Semaphore room = new Semaphore(MAX_HELD_BYTES);
    private final ExecutorService workers;

    public Uploads(Vertx vertx, String name) {
        this.vertx = vertx;
        this.workers = new ThreadPoolExecutor(
                WORKERS, WORKERS, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(1_000), Threads.named(name));
    }

    /** Gives the whole body to {@code taker}, which may block and must reply, or else turns the request away. */
    public void read(HttpServerRequest request, Consumer<byte[]> taker) {
        new Upload(request, taker).start();
    }

    public static void reply(HttpServerRequest request, int status, String message) {
        request.response()
                .setStatusCode(status)
                .putHeader("Content-Type", "text/plain; charset=utf-8")
                .end(message + "\n");
    }

    /** Reads one body. It runs on the request's event loop. */
    private final class Upload {
        private final HttpServerRequest request;
        private final Consumer<byte[]> taker;
        private Buffer body = Buffer.buffer();
        private boolean over;

        Upload(HttpServerRequest request, Consumer<byte[]> taker) {
            this.request = request;
            this.taker = taker;
        }

        void start() {
            long timer = vertx.setTimer(BODY_MILLIS, id -> abandon(408, "the body took too long"));
            if ("100-continue".equalsIgnoreCase(request.getHeader("Expect"))) {
                request.response().writeContinue();
            }
            request.handler(this::add).endHandler(end -> {
                vertx.cancelTimer(timer);
                finish();
            });
        }

        private void add(Buffer chunk) {
            if (over) {
                return;
            }
            if (body.length() + chunk.length() > MAX_BODY_BYTES) {
                abandon(413, "the body is larger than the limit of " + (MAX_BODY_BYTES >> 20) + " MiB");
            } else if (room.tryAcquire(chunk.length())) {
                body.appendBuffer(chunk);
            } else {
                abandon(503, "too many calls are waiting");
            }
        }

        private void finish() {
            if (over) {
                return;
            }
            byte[] whole = body.getBytes();
            try {
                workers.execute(() -> {
                    try {
                        taker.accept(whole);
                    } finally {
                        room.release(whole.length);
                    }
                });
                body = Buffer.buffer();
            } catch (RejectedExecutionException e) {
                abandon(503, "too many calls are waiting");
            }
        }

        private void abandon(int status, String message) {
            if (!over) {
                over = true;
                room.release(body.length());
                body = Buffer.buffer();
                reply(request, status, message);
            }
            if (status == 408) {
                request.connection().close();
            }
        }
    }

    @Override
    public void close() {
        workers.shutdownNow();
    }
}
