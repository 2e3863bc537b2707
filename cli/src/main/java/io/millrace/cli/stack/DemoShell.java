package io.millrace.cli.stack;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.text.Texts;
import io.millrace.sandbox.programs.Child;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Runs {@code millrace} as a person would: in the checkout, and against the demo's cluster. */
record DemoShell(Stack stack, Path checkout, PrintStream out) {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    /** Shows the command and all that it prints. */
    void run(int exitCode, String... arguments) throws IOException, InterruptedException {
        out.println("   $ millrace " + Stream.of(arguments).map(Stack::quote).collect(joining(" ")));
        Path log = stack.folder().log("demo-command");
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-Dsun.misc.unsafe.memory.access=allow",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "io.millrace.cli.Millrace")
                .directory(checkout.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.command().addAll(List.of(arguments));
        builder.environment().putAll(stack.sandbox().environment());
        try (Child child = new Child(builder)) {
            if (child.waitFor(TIMEOUT).orElse(-1) != exitCode) {
                throw new IOException("millrace " + arguments[0] + " failed:\n" + Child.tail(log));
            }
        }
        Files.readAllLines(log).stream()
                .filter(line -> !line.isBlank())
                .forEach(line -> out.println("     " + Texts.oneLine(line)));
    }
}
