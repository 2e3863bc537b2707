package io.millrace.cli.stack;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.audit.Replay;
import io.millrace.audit.Summaries;
import io.millrace.events.Delivered;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sandbox.AlertInbox;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.git.GitBackend;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sandbox.programs.Program;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** The demo's three commits, its rollback and its plan. Each line that it shows comes from the log, the webhook or a command. */
final class Demo {
    private static final Duration STEP_TIMEOUT = Duration.ofMinutes(2);
    private static final List<String> FILES =
            List.of("kustomization.yaml", "deployment.yaml", "service.yaml", "maintenance.yaml");

    private final Stack stack;
    private final PrintStream out;
    private final AlertInbox inbox = new AlertInbox();
    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
    private int alertsShown;
    private volatile boolean ended;

    Demo(Stack stack, PrintStream out) {
        this.stack = stack;
        this.out = out;
    }

    void run() throws IOException, InterruptedException {
        Ports ports = stack.sandbox().ports();
        Path git = stack.programs().install(Program.GIT);
        GitFolder shop = new GitFolder(git, stack.folder().resolve("git/shop"));
        stack.own(LocalServer.http(
                ports.address(Ports.Use.DEMO_GIT).port(),
                new GitBackend(git, stack.folder().resolve("git"))));
        stack.own(LocalServer.http(ports.address(Ports.Use.DEMO_ALERTS).port(), inbox));
        Thread follower = Threads.start("demo-log", this::followLog);
        try {
            out.println("\n1. A first commit is applied, becomes ready and is announced.");
            for (String file : FILES) {
                shop.write("deploy/" + file, sample("shop/" + file));
            }
            String first = shop.commit("Deploy the shop");
            apply(sample("cluster.yaml")
                    .replace("GIT_URL", ports.url(Ports.Use.DEMO_GIT) + "/shop")
                    .replace("ALERT_URL", ports.url(Ports.Use.DEMO_ALERTS)));
            showUntil(first, Conditions.RECONCILIATION_SUCCEEDED);

            out.println("\n2. A broken image: the rollout stalls, and an alert says so.");
            shop.write("deploy/deployment.yaml", sample("shop/deployment.yaml").replace(":1.0.0", ":1.1.0-broken"));
            showUntil(shop.commit("Release 1.1.0"), Conditions.HEALTH_CHECK_FAILED);

            out.println("\n3. A rollback returns to the last healthy release, with no commit.");
            DemoShell shell = new DemoShell(stack, shop.path(), out);
            shell.run(0, "rollback", "kustomization", "shop", "-n", "shop", "--reason", "1.1.0 does not start");
            showUntil(first, Conditions.RECONCILIATION_SUCCEEDED);

            out.println("\n4. The fix, which also removes a ConfigMap. A plan shows what merging it would do.");
            shop.write("deploy/deployment.yaml", sample("shop/deployment.yaml").replace(":1.0.0", ":1.1.1"));
            shop.write(
                            "deploy/kustomization.yaml",
                            sample("shop/kustomization.yaml").replace("- maintenance.yaml\n", ""))
                    .delete("deploy/maintenance.yaml");
            // It exits with 1 when there is a change.
            shell.run(1, "plan", "--base", "HEAD", "--path", "deploy", "--source", "shop/shop");

            out.println("\n5. The fix is committed, and the pin is removed. The ConfigMap is pruned.");
            String fix = shop.commit("Release 1.1.1 and end the maintenance");
            // Unpinned any sooner, the unit would go back to the broken release.
            shell.run(0, "reconcile", "source", "git", "shop", "-n", "shop");
            shell.run(0, "unpin", "kustomization", "shop", "-n", "shop");
            showUntil(fix, Conditions.RECONCILIATION_SUCCEEDED);
            out.println("\nDone. Every step is an event in Kafka, and 'millrace events' prints them.");
        } finally {
            ended = true;
            Threads.join(follower, Duration.ofSeconds(5));
        }
    }

    private void apply(String yaml) throws IOException, InterruptedException {
        try {
            for (YamlDocument document : YamlReader.read(yaml.getBytes(UTF_8), "cluster.yaml")) {
                stack.sandbox().cluster().asMillrace().apply(document.content(), "millrace-demo");
            }
        } catch (YamlException e) {
            throw new IllegalStateException("the demo's own file is broken", e);
        }
    }

    /** Shows what happens until the webhook has had the alert with this reason for this revision. */
    private void showUntil(String revision, String reason) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + STEP_TIMEOUT.toNanos();
        while (System.nanoTime() < deadline) {
            stack.requireAlive();
            Event event = events.poll(200, TimeUnit.MILLISECONDS);
            if (event != null
                    && event.payload() instanceof Delivered
                    && alertsShown < inbox.received().size()) {
                JsonNode alert = inbox.received().get(alertsShown++);
                show(
                        "alert",
                        "[" + Json.text(alert, "/severity") + "] " + Json.text(alert, "/reason") + ": "
                                + Json.text(alert, "/message").replace("\n", ", "));
                if (Json.text(alert, "/reason").equals(reason)
                        && Json.text(alert, "/metadata/revision").equals(revision)) {
                    return;
                }
            } else if (event != null) {
                label(event).ifPresent(label -> show(label, Summaries.of(event)));
            }
        }
        throw new IOException(
                "no " + reason + " alert came for " + revision + " within " + Durations.format(STEP_TIMEOUT));
    }

    private static Optional<String> label(Event event) {
        return Optional.ofNullable(
                switch (event.type()) {
                    case "RevisionChanged", "SourceFailed" -> "commit";
                    case "ObjectChanged" -> "object";
                    case "RunFinished" -> "run";
                    case "ChangeDecided" -> "decided";
                    case "ReadinessChanged" -> "health";
                    case "DeliveryAbandoned" -> "alert";
                    default -> null;
                });
    }

    private void show(String label, String text) {
        out.printf("   %-7s %s%n", label, Texts.oneLine(text));
    }

    private void followLog() {
        try (Replay replay = new Replay(stack.sandbox().logSettings(), () -> {})) {
            replay.read(true, new Replay.Sink() {
                @Override
                public void accept(Event event) {
                    events.add(event);
                }

                @Override
                public boolean goOn() {
                    return !ended;
                }
            });
        } catch (IOException e) {
            show("error", Texts.describe(e));
        }
    }

    private static String sample(String name) throws IOException {
        try (InputStream in = requireNonNull(Demo.class.getResourceAsStream("/io/millrace/demo/" + name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
