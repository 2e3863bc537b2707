package io.millrace.cli.stack;

import io.millrace.platform.files.Folders;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import io.millrace.sandbox.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace demo}. */
@Command(
        name = "demo",
        footer = {"%nExample:", "  millrace demo --keep"},
        sortOptions = false,
        description =
                "Start the embedded stack, and follow three commits, a rollback and a plan from Git to their alerts.")
public final class DemoCommand implements Callable<Integer> {
    private static final int INTERRUPTED = 130;

    @Option(names = "--keep", description = "Stay up afterwards, until Ctrl-C.")
    private boolean keep;

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            description = "A new or empty folder for the data (default: a temporary one, removed afterwards).")
    private @Nullable Path dir;

    @Option(names = "--port", paramLabel = "N", description = "Use the ports N to N+19 (default: the first free ones).")
    private @Nullable Integer port;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (dir != null && Files.isDirectory(dir) && !Folders.list(dir).isEmpty()) {
            throw new Refusal("the demo needs a new or empty folder, and " + dir + " is not empty");
        }
        Ports ports = port == null ? Ports.freeFrom(UpCommand.DEFAULT_PORT + Ports.COUNT) : new Ports(port);
        Path data = dir == null ? Files.createTempDirectory("millrace-demo-") : dir;
        AtomicBoolean told = new AtomicBoolean();
        AtomicBoolean failed = new AtomicBoolean();
        try (Stack stack = new Stack(() -> told.get() ? 0 : INTERRUPTED)) {
            stack.own(() -> {
                if (dir == null && !failed.get()) {
                    Folders.delete(data);
                }
            });
            try {
                System.out.println(
                        "Starting Kafka, a schema registry, a Kubernetes control plane and the four services.");
                System.out.println(
                        "The cluster's one node is simulated: it runs no container, and fails an image whose tag contains 'broken'.");
                stack.start(data, ports, Optional.empty());
                new Demo(stack, System.out).run();
            } catch (IOException e) {
                failed.set(true);
                throw new IOException(Texts.describe(e) + "\nThe logs are in " + data.resolve("logs"));
            }
            told.set(true);
            if (keep) {
                System.out.println("Commit to " + data.resolve("git/shop")
                        + " and watch with: millrace events --follow. Ctrl-C stops it all.");
                System.out.println(stack.readyLine());
                stack.stayUp();
            }
        }
        return 0;
    }
}
