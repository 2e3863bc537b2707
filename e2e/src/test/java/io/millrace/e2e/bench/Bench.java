package io.millrace.e2e.bench;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.service.Logging;
import io.millrace.sandbox.programs.ProgramCache;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.awaitility.core.ConditionTimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The benchmark's flags. docs/performance.md says what each scenario does. */
@Command(
        name = "e2e/bench",
        mixinStandardHelpOptions = true,
        sortOptions = false,
        description = "Measures Millrace, Argo CD and the floor, each on a fresh control plane.")
public final class Bench implements Callable<Integer> {
    enum Scenario {
        COMPARE,
        CHAIN,
        SCALE,
        MEMORY,
        IDLE,
        LARGE,
        HELM,
        RESTART,
        UP
    }

    @Option(
            names = "--apps",
            paramLabel = "N",
            description =
                    "How many apps or releases (default: 300, 1000 for memory, 1250 for large, 100 for helm). scale runs N and 10 times N.")
    private @Nullable Integer apps;

    @Option(names = "--json", description = "Print the medians as JSON.")
    private boolean json;

    @Option(
            names = "--scenario",
            split = ",",
            paramLabel = "NAME",
            description = "compare (the default), chain, scale, memory, idle, large, helm, restart or up.")
    private List<Scenario> scenarios = List.of(Scenario.COMPARE);

    @Option(
            names = "--engine",
            split = ",",
            paramLabel = "NAME",
            description =
                    "millrace, argocd, floor or unit-floor (default: all). large and helm have only millrace and floor, which for helm is plain helm.")
    private List<Engine.Kind> engines = List.of(Engine.Kind.values());

    @Option(
            names = "--work",
            split = ",",
            paramLabel = "NAME",
            description =
                    "What compare times: cold, change-all, change-one, settle-all or drift (default: all). cold is always done.")
    private List<Fleet.Work> works = List.of(Fleet.Work.values());

    @Option(names = "--runs", paramLabel = "N", description = "Do it all N times, on fresh control planes.")
    private int runs = 1;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description =
                    "How many commits compare times for change-all and settle-all (default: 3). The others get twice as many rounds.")
    private int rounds = 3;

    @Option(names = "--profile", description = "Leave a JFR recording of each service beside its log.")
    private boolean profile;

    @Option(names = "--java-opts", paramLabel = "OPTIONS", description = "Add to the services' JVM options.")
    private String javaOptions = "";

    @Option(names = "--install", hidden = true, description = "Only install the programs that the run needs.")
    private boolean install;

    public static void main(String[] arguments) {
        Logging.to(System.err, Logging.Format.TEXT, Logging.Level.ERROR);
        System.exit(new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        if (runs < 1 || rounds < 1 || (apps != null && apps < 1)) {
            System.err.println("bench: --apps, --runs and --rounds must be at least 1");
            return 2;
        }
        Setup setup = new Setup(
                Path.of(System.getProperty("millrace.root")),
                new ProgramCache(System.getenv(), System.err::println),
                profile,
                javaOptions,
                new Results());
        if (install) {
            setup.installAll(scenarios.contains(Scenario.COMPARE) && engines.contains(Engine.Kind.ARGOCD));
            return 0;
        }
        try {
            for (int run = 0; run < runs; run++) {
                for (Scenario scenario : scenarios) {
                    run(scenario, setup);
                }
            }
        } catch (IOException | ConditionTimeoutException e) {
            System.err.println(setup.results().table());
            throw e;
        }
        System.out.println(json ? setup.results().json() : setup.results().table());
        return 0;
    }

    private void run(Scenario scenario, Setup setup) throws Exception {
        int count = requireNonNullElse(
                apps,
                switch (scenario) {
                    case MEMORY -> 1_000;
                    case LARGE -> 1_250;
                    case HELM -> 100;
                    default -> 300;
                });
        switch (scenario) {
            case COMPARE -> {
                for (Engine.Kind kind : engines) {
                    Fleet.compare(setup, kind, count, rounds, works);
                }
            }
            case CHAIN -> Chain.measure(setup);
            case SCALE -> Footprint.scale(setup, count);
            case MEMORY -> Footprint.memory(setup, count);
            case IDLE -> Footprint.idle(setup, count);
            case LARGE -> LargeUnit.measure(setup, count, engines);
            case HELM -> Releases.measure(setup, count, engines);
            case RESTART -> Starts.restart(setup, count);
            case UP -> Starts.up(setup);
        }
    }
}
