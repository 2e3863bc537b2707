package io.millrace.cli.audit;

import io.millrace.audit.index.Index;
import io.millrace.platform.files.Folders;
import io.millrace.platform.service.Address;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Logging;
import io.millrace.platform.service.Reactor;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import io.millrace.sandbox.Ports;
import io.millrace.ui.Boards;
import io.millrace.ui.Page;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace ui}. */
@Command(
        name = "ui",
        footer = {"%nExample:", "  millrace ui --archive q1.zip"},
        sortOptions = false,
        description = "Serve a read-only page over the log, on loopback.")
public final class UiCommand implements Callable<Integer> {
    @Option(names = "--ui-port", paramLabel = "N", description = "The port on 127.0.0.1 (default: 17300).")
    private int port = 17300;

    @Mixin
    private HistoryOptions history = new HistoryOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Logging.to(System.err, Logging.Format.TEXT, Logging.Level.WARN);
        if (port < 1 || port > 65_535) {
            throw new Refusal("--ui-port must be from 1 to 65535, not " + port);
        }
        // A missing setting or a bad archive ends the command here. Kafka's absence shows on the page.
        history.open().close();
        try (Closer closer = new Closer()) {
            Vertx vertx = closer.own(new Reactor()).vertx();
            Address address = new Address(Ports.HOST, port);
            Optional<Path> kept = history.indexFile().filter(UiCommand::isUsable);
            Boards boards = closer.own(new Boards(history::open, kept.isPresent() ? kept.get() : temporaryIndex()));
            closer.own(address.serve(vertx, "the page", new Page(vertx, boards)));
            System.out.println("the page is at http://" + address);
            new CountDownLatch(1).await();
        }
        return 0;
    }

    private static boolean isUsable(Path file) {
        String fault = "it cannot be written";
        try {
            new Index(file).close();
        } catch (IOException e) {
            fault = Texts.describe(e);
        }
        // One that is only damaged is built anew.
        if (Files.isWritable(file) && Files.isRegularFile(file)) {
            return true;
        }
        OutputOptions.note("the index " + file + " cannot be used, so a temporary one is made: " + fault);
        return false;
    }

    /** The page cannot do without an index, so one that is not to be kept lasts as long as the command. */
    private static Path temporaryIndex() throws IOException {
        Path folder = Files.createTempDirectory("millrace-index-");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                Folders.delete(folder);
            } catch (IOException e) {
                OutputOptions.note("cannot remove " + folder + ": " + Texts.describe(e));
            }
        }));
        return folder.resolve("index.db");
    }
}
