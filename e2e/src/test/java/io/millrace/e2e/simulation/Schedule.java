package io.millrace.e2e.simulation;

import io.millrace.events.Readiness;
import io.millrace.healthchecker.MemoryChecker;
import io.millrace.healthchecker.decide.Verdicts;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.Source;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.Instance;
import io.millrace.reconciler.memory.MemoryCache;
import io.millrace.reconciler.memory.Request;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One seed's steps and faults, and then calm until all should be still. It needs only one thread, since what happens
 * while a request is on its way is run from inside that request.
 */
final class Schedule {
    private static final int STEPS = 40;
    private static final int CALM_ROUNDS = 30;
    private static final int MOST_PAUSED = 2;

    /** Ends the turn of an instance that has been killed. */
    private static final class Killed extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** One process of the reconciler, with the fault that awaits one of its requests. */
    private final class Replica {
        final Instance instance = new Instance(
                world.harness, Harness.POLICY, request -> invariants.sending(request, () -> hold(request)));
        int heard = world.log().size();
        boolean killed;
        boolean busy;
        Predicate<Request> counted = request -> false;
        int countdown;
        Runnable fault;

        private void hold(Request request) {
            world.observeWidgets();
            if (!killed && counted.test(request) && countdown-- == 0) {
                counted = unused -> false;
                fault.run();
            } else if (!killed && !calm && random.nextInt(25) == 0) {
                otherServices();
            }
            if (killed) {
                throw new Killed();
            }
        }

        void turn(SubjectKey unit) {
            busy = true;
            try {
                invariants.during(App.of(unit), () -> instance.turn(unit));
            } catch (Killed e) {
                killed = true;
            }
            busy = false;
            world.observeWidgets();
            if (!equals(owner)) {
                instance.close();
            }
        }
    }

    private final World world;
    private final Random random;
    private final Invariants invariants;
    private final List<SimulatedWatcher<?>> watchers;
    private final Deque<Replica> paused = new ArrayDeque<>();
    private Replica owner;
    private MemoryChecker checker;
    private SimulatedNotifier notifier;
    private boolean calm;

    /** Whether people freeze, approve and roll back. */
    private final boolean gated;

    private Schedule(long seed, Path folder) {
        world = new World(seed, folder);
        gated = seed % 2 == 1;
        random = world.random;
        invariants = new Invariants(world);
        watchers = List.of(
                new SimulatedWatcher<>(world, GitRepository.class), new SimulatedWatcher<>(world, HelmChart.class));
        owner = new Replica();
        checker = newChecker();
        notifier = new SimulatedNotifier(world);
    }

    /** {@code folder} is where artifacts are unpacked. */
    static void run(long seed, Path folder) {
        new Schedule(seed, folder).play();
    }

    private void play() {
        // Most schedules start from a cluster that is up.
        for (int rounds = random.nextInt(6); rounds > 0; rounds--) {
            round(Duration.ofSeconds(1), false);
        }
        steps(STEPS);
        // A broken dependency holds others back for good, and a broken release is tried again for good.
        List<App> broken =
                Stream.of(App.BASE, App.CHART).filter(world.head::breaks).toList();
        if (!broken.isEmpty()) {
            world.commit(broken, false);
        }
        world.people.leave();
        calm = true;
        owner.counted = request -> false;
        converge();
    }

    /** The end must be reached, and again after each unit's interval. */
    private void converge() {
        Convergence end = new Convergence(world, invariants, notifier);
        for (int round = 1; round < CALM_ROUNDS && !end.holds(); round++) {
            round(Duration.ofSeconds(45), round <= 2);
        }
        end.check();
        // A late request of helm's shows only at the interval.
        round(Duration.ofMinutes(2), false);
        for (int round = 1; round < CALM_ROUNDS && !end.holds(); round++) {
            round(Duration.ofSeconds(45), false);
        }
        end.check();
    }

    private void steps(int count) {
        for (int step = 0; step < count; step++) {
            world.harness.clock.advance(Duration.ofMillis(1 + random.nextInt(400)));
            if (gated && random.nextInt(6) == 0) {
                world.people.act();
            } else if (random.nextInt(4) == 0) {
                fault();
            } else if (random.nextBoolean()) {
                otherServices();
            } else {
                turns(1 + random.nextInt(4));
            }
            world.observeWidgets();
            invariants.check();
        }
    }

    private void turns(int count) {
        for (int turn = 0; turn < count && !owner.instance.due().isEmpty(); turn++) {
            owner.turn(world.any(owner.instance.due()));
        }
    }

    private void otherServices() {
        switch (random.nextInt(5)) {
            case 0, 1 -> fetch(2);
            case 2, 3 -> {
                check(random.nextInt(40));
                hear(true);
            }
            default -> notifier.read(world.any(List.of(Topic.REVISIONS, Topic.APPLIES, Topic.READINESS)));
        }
    }

    private void fault() {
        switch (random.nextInt(18)) {
            case 0, 1 -> commit();
            case 2 -> world.checkOut(world.any(world.commits));
            case 3 -> watchers.forEach(SimulatedWatcher::crash);
            case 4 -> takeOver();
            case 5, 6 -> interruptARun(before -> kill());
            case 7, 8, 9, 10 -> interruptARun(this::pause);
            case 11 -> restartChecker();
            case 12 -> notifier.crash();
            case 13 -> world.meddle();
            case 14 -> {
                commit();
                fetch(5);
                world.meddle();
                world.meddle();
            }
            case 15 -> world.harness.clock.advance(Duration.ofSeconds(40));
            case 16 -> forgeAVerdict();
            default -> {
                if (random.nextBoolean()) {
                    wipe();
                }
            }
        }
    }

    private void commit() {
        world.commit(Stream.of(App.values()).filter(app -> random.nextBoolean()).toList(), true);
    }

    /** A commit is applied as far as some request. The fault is given the commit before it. */
    private void interruptARun(Consumer<Commit> fault) {
        if (paused.size() == MOST_PAUSED) {
            return;
        }
        Commit before = world.head;
        Replica victim = owner;
        commit();
        int aim = random.nextInt(4);
        victim.counted =
                request -> aim == 0 || (aim == 1 ? request.verb() == Request.Verb.DELETE : request.writesAnObject());
        victim.countdown = random.nextInt(aim == 0 ? 60 : aim == 1 ? 2 : 6);
        victim.fault = () -> fault.accept(before);
        for (int round = 0; round < 2 && victim.equals(owner); round++) {
            round(Duration.ofSeconds(1), random.nextBoolean());
        }
    }

    private void kill() {
        owner.killed = true;
        takeOver();
    }

    /** The owner is frozen with a request on its way. Another takes over, and the commit may be taken back meanwhile. */
    private void pause(Commit before) {
        Replica frozen = owner;
        frozen.instance.caches().forEach(MemoryCache::lag);
        paused.push(frozen);
        if (random.nextBoolean()) {
            world.checkOut(before);
        }
        takeOver();
        steps(random.nextInt(5));
        for (int rounds = random.nextInt(3); rounds > 0; rounds--) {
            round(Duration.ofSeconds(1), random.nextBoolean());
        }
        paused.pop();
        if (random.nextBoolean()) {
            frozen.instance.caches().forEach(MemoryCache::catchUp);
        }
    }

    /** The next owner's watches may show earlier states of the sources. */
    private void takeOver() {
        if (!owner.busy) {
            owner.instance.close();
        }
        world.harness.clock.advance(Duration.ofSeconds(5));
        owner = new Replica();
        for (Class<? extends Source> kind : List.<Class<? extends Source>>of(GitRepository.class, HelmChart.class)) {
            List<JsonNode> states = world.sourceStates.get(kind.getSimpleName());
            if (!states.isEmpty()) {
                owner.instance.cache(kind).lagAt(states.get(Math.max(0, states.size() - 1 - random.nextInt(5))));
            }
        }
    }

    /** Somebody who can write to the topic calls the units ready. */
    private void forgeAVerdict() {
        for (App app : App.values()) {
            if (Verdicts.isCheckable(world.unit(app)) && !world.isReady(app)) {
                owner.instance.hear(world.harness.judge(world.unit(app), Readiness.READY));
            }
        }
        turns(4);
    }

    /** Every service starts again when the log has lost its history. */
    private void wipe() {
        invariants.check();
        world.harness.log.wipe();
        invariants.logWiped();
        paused.forEach(replica -> replica.killed = true);
        kill();
        watchers.forEach(SimulatedWatcher::crash);
        restartChecker();
        notifier = new SimulatedNotifier(world);
    }

    private void restartChecker() {
        checker.close();
        checker = newChecker();
    }

    private MemoryChecker newChecker() {
        return new MemoryChecker(world.harness, key -> Optional.of(world.unit(App.of(key))));
    }

    private void fetch(int steps) {
        for (int step = 0; step < steps; step++) {
            watchers.forEach(SimulatedWatcher::step);
        }
        owner.instance.caches().forEach(MemoryCache::catchUp);
    }

    private void check(int events) {
        checker.read(events);
        Stream.of(App.values()).forEach(app -> checker.turn(world.unit(app).key()));
    }

    /** The reconciler gets the new events, or with {@code badly} some of them, and some old ones, in any order. */
    private void hear(boolean badly) {
        List<Event> events = new ArrayList<>(world.log()
                .subList(
                        Math.max(0, owner.heard - (badly ? random.nextInt(12) : 0)),
                        world.log().size()));
        owner.heard = world.log().size();
        if (badly) {
            Collections.shuffle(events, random);
            events.removeIf(event -> random.nextInt(4) == 0);
        }
        events.forEach(owner.instance::hear);
    }

    /** Every service does what it has to. */
    private void round(Duration wait, boolean lossy) {
        world.harness.clock.advance(wait);
        fetch(5);
        for (int pass = 0; pass < 2; pass++) {
            turns(12);
            check(Integer.MAX_VALUE);
            hear(lossy);
        }
        turns(4);
        Stream.of(Topic.values()).forEach(notifier::read);
        invariants.check();
    }
}
