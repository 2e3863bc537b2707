package io.millrace.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.audit.EventFilter;
import io.millrace.audit.history.Blame;
import io.millrace.audit.history.Diagnosis;
import io.millrace.audit.history.DoraReport;
import io.millrace.audit.history.Timelines;
import io.millrace.audit.history.Trace;
import io.millrace.audit.history.Why;
import io.millrace.e2e.simulation.ListedHistory;
import io.millrace.events.Cause;
import io.millrace.events.Commit;
import io.millrace.events.CommitRef;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Readiness;
import io.millrace.events.RevisionChanged;
import io.millrace.events.Subject;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Digests;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.Instance;
import io.millrace.reconciler.memory.MemoryApi;
import io.millrace.reconciler.render.KustomizeRenderer;
import io.millrace.reconciler.tool.Tool;
import io.millrace.sandbox.programs.Program;
import io.millrace.schemas.Causes;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The real engine and kustomize on a cluster in memory, under seeded random commits. The unit {@code root} renders {@code mid} and the leaves a and b,
 * and {@code mid} renders c and d. A leaf takes one value from its own files, one from its spec, and one from a ConfigMap that its parent generates.
 */
class CulpritTest {
    private static final List<String> LEAVES = List.of("a", "b", "c", "d");

    private enum Way {
        FILE,
        SYNTAX,
        SPEC,
        GENERATED,
        HASHED
    }

    private final Map<String, String> files = new TreeMap<>();
    private final Map<String, String> values = new HashMap<>();
    private final List<Commit> unfetched = new ArrayList<>();
    private Map<String, String> committed = Map.of();
    private Harness harness;
    private Instance reconciler;
    private String revision;
    private int commits;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        harness = new Harness(folder.resolve("artifacts"));
        harness.renderer = new KustomizeRenderer(
                Tool.find(Launched.install(Program.KUSTOMIZE).toString(), "").orElseThrow(),
                Optional.empty(),
                Optional.empty(),
                Optional.of(new MemoryApi(harness.cluster, request -> {})),
                true,
                folder.resolve("builds"));
        reconciler = harness.start();
        LEAVES.forEach(this::write);
        files.put("root/mid.yaml", unit("mid", ""));
        files.put("root/kustomization.yaml", parent(List.of("a", "b"), "mid.yaml, "));
        files.put("mid/kustomization.yaml", parent(List.of("c", "d"), ""));
        for (String parent : List.of("root", "mid")) {
            files.put(
                    parent + "/names.yaml",
                    "nameReference: [{kind: ConfigMap, version: v1, fieldSpecs: [{kind: Kustomization, path: spec/postBuild/substituteFrom/name}]}]");
        }
        commit("founder");
        harness.apply(unit("root", ""));
        fetch();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void theTrueCulpritIsAlwaysNamed(int seed) throws IOException {
        Random random = new Random(seed);
        Map<String, String> culprits = new HashMap<>();
        Map<String, Way> broken = new HashMap<>();
        int failures = 0;
        for (int step = 0; step < 15; step++) {
            List<String> leaves = new ArrayList<>(LEAVES);
            Collections.shuffle(leaves, random);
            for (String leaf : leaves.subList(0, random.nextInt(4))) {
                Way way = broken.getOrDefault(leaf, Way.values()[random.nextInt(Way.values().length)]);
                boolean breaks = broken.remove(leaf) == null && random.nextBoolean();
                if (breaks) {
                    broken.put(leaf, way);
                }
                values.put(leaf + way, (breaks ? "broken" : "v") + commits);
                write(leaf);
                culprits.put(leaf, commit(leaf + "'s author"));
                if (random.nextBoolean()) {
                    bystander(random.nextBoolean() ? "README.md" : leaf + "/notes.txt");
                }
            }
            bystander("docs/a.yaml");
            if (random.nextInt(4) == 0) {
                reconciler.close();
                reconciler = harness.start();
            }
            fetch();
            for (Map.Entry<String, String> culprit : culprits.entrySet()) {
                String leaf = culprit.getKey();
                Diagnosis found = why(leaf);
                List<String> named = found.cause().getCommits().stream()
                        .map(CommitRef::getId)
                        .toList();
                assertThat(found.health().toString())
                        .as("%s at step %d", leaf, step)
                        .isIn(broken.containsKey(leaf) ? List.of("failed") : List.of("ready"));
                assertThat(found.cause().getOthers()).isEmpty();
                assertThat(found.cause().getCommits())
                        .as("%s at step %d", leaf, step)
                        .allMatch(commit -> commit.getAuthor().equals(leaf + "'s author"));
                assertThat(named).first().isEqualTo(culprit.getValue());
                if (broken.containsKey(leaf)) {
                    failures++;
                    assertThat(named).hasSize(1);
                    assertThat(trace(culprit.getValue()))
                            .filteredOn(row -> row.endsWith(" failed"))
                            .containsExactly(leaf + " failed");
                }
            }
        }
        assertThat(failures).isGreaterThan(5);
    }

    @Test
    void aCommitThatLeavesAFailingUnitAloneRestartsNothingAndHasNotFailed() throws IOException {
        values.put("c" + Way.SPEC, "broken");
        write("c");
        String broke = commit("breaker");
        fetch();
        Diagnosis before = why("c");
        String later = bystander("README.md");
        fetch();

        assertThat(why("c")).returns(before.since(), Diagnosis::since).returns(before.cause(), Diagnosis::cause);
        assertThat(before.cause().getVia()).containsExactly("Kustomization/apps/mid");
        assertThat(trace(later)).hasSize(6).allMatch(row -> row.endsWith(" unchanged"));
        assertThat(trace(broke)).contains("c failed", "d unchanged");
        assertThat(DoraReport.of(timelines(), new EventFilter(List.of("c"), List.of(), Instant.MIN, Instant.MAX))
                        .get(0))
                .returns(2, DoraReport.Row::deployments)
                .returns(1, DoraReport.Row::failedChanges)
                .returns(1, DoraReport.Row::incidents);
        assertThat(Blame.of(timelines(), EventFilter.ALL, "ConfigMap/apps/c"))
                .last()
                .extracting(Blame.Row::commits)
                .isEqualTo(List.of(broke));
    }

    @Test
    void causedByLeadsFromAChildsRunBackToTheCommit() {
        values.put("c" + Way.SPEC, "2");
        write("c");
        commit("author");
        fetch();

        Map<String, Event> byId = harness.log.events().stream()
                .collect(Collectors.toMap(Event::id, event -> event, (first, repeat) -> first));
        Event write = harness.log.events().stream()
                .filter(event -> event.key().name().equals("c") && event.payload() instanceof ObjectChanged)
                .reduce((first, last) -> last)
                .orElseThrow();
        assertThat(Stream.iterate(write, Objects::nonNull, event -> byId.get(event.causedBy())))
                .map(event -> event.type() + " " + event.key().name())
                .containsExactly("ObjectChanged c", "RunStarted c", "UnitChanged c", "RunStarted mid");
    }

    @Test
    void anEditByHandIsNotLaidToTheLastCommit() throws Exception {
        harness.clock.advance(Duration.ofSeconds(5));
        harness.apply(unit("root", "").replace("interval: 1m", "interval: 1m, suspend: true"));
        reconciler.settle();
        harness.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: a-vars}, data: {GENERATED: broken}}");
        bystander("README.md");
        fetch();

        Cause cause = why("a").cause();
        assertThat(cause.getCommits()).isEmpty();
        assertThat(cause.getOthers())
                .singleElement()
                .asString()
                .startsWith("an edit of ConfigMap/apps/a-vars by")
                .endsWith(" user");
    }

    @Test
    void aBuildThatFailsInOneFileNamesThatFilesAuthorAlone() throws IOException {
        files.put("a/broken.yaml", "a: [");
        String broke = commit("breaker");
        values.put("a" + Way.FILE, "2");
        write("a");
        commit("colleague");
        fetch();
        assertThat(why("a").cause().getCommits()).map(CommitRef::getId).containsExactly(broke);

        values.put("a" + Way.FILE, "3");
        write("a");
        commit("colleague");
        fetch();
        assertThat(why("a").cause().getCommits()).map(CommitRef::getId).containsExactly(broke);
    }

    private void write(String leaf) {
        String parent = leaf.compareTo("c") < 0 ? "root/" : "mid/";
        Function<Way, String> value = way -> values.getOrDefault(leaf + way, "v");
        files.put(
                leaf + "/map.yaml", Harness.configMap(leaf, value.apply(Way.FILE) + " ${SPEC} ${GENERATED} ${HASHED}"));
        files.put(
                leaf + "/more.yaml",
                value.apply(Way.SYNTAX).startsWith("broken")
                        ? "a: ["
                        : Harness.configMap(leaf + "-more", value.apply(Way.SYNTAX)));
        files.put(
                parent + leaf + ".yaml",
                unit(
                        leaf,
                        "wait: true, postBuild: {substitute: {SPEC: %s}, substituteFrom: [{kind: ConfigMap, name: %2$s-vars}, {kind: ConfigMap, name: %2$s-hashed}]}"
                                .formatted(value.apply(Way.SPEC), leaf)));
        files.put(parent + leaf + ".env", "GENERATED=" + value.apply(Way.GENERATED));
        files.put(parent + leaf + "-hashed.env", "HASHED=" + value.apply(Way.HASHED));
    }

    private static String parent(List<String> leaves, String more) {
        return "namespace: apps\nconfigurations: [names.yaml]\nresources: [" + more
                + leaves.stream().map(leaf -> leaf + ".yaml").collect(joining(", ")) + "]\nconfigMapGenerator:\n"
                + leaves.stream()
                        .map(leaf ->
                                "- {name: %1$s-vars, envs: [%1$s.env], options: {disableNameSuffixHash: true}}\n- {name: %1$s-hashed, envs: [%1$s-hashed.env]}\n"
                                        .formatted(leaf))
                        .collect(joining());
    }

    private static String unit(String name, String spec) {
        return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %1$s, namespace: apps}, spec: {sourceRef: {kind: GitRepository, name: git}, interval: 1m, prune: true, path: %1$s, %2$s}}\n"
                .formatted(name, spec);
    }

    private String bystander(String path) {
        files.put(path, "note: " + commits);
        return commit("bystander");
    }

    private String commit(String author) {
        String hash = Digests.of("commit " + ++commits).substring(7, 47);
        harness.clock.advance(Duration.ofSeconds(1));
        unfetched.add(
                0,
                Commit.newBuilder()
                        .setId(hash)
                        .setAuthor(author)
                        .setTime(harness.clock.instant())
                        .setSubject("Change")
                        .setPaths(Stream.concat(files.keySet().stream(), committed.keySet().stream())
                                .distinct()
                                .filter(path -> !Objects.equals(files.get(path), committed.get(path)))
                                .toList())
                        .build());
        committed = Map.copyOf(files);
        return hash;
    }

    /** Does what the source-watcher does, and lets every unit's interval pass. */
    private void fetch() {
        fetch("main@sha1:" + unfetched.get(0).getId(), List.of());
    }

    private void fetch(String next, List<String> removed) {
        Event event = Event.of(
                "git." + commits,
                harness.clock.instant(),
                "test",
                new Subject("v1", "GitRepository", "apps", "git", "git", Map.of(), Map.of(), false),
                null,
                new RevisionChanged(
                        revision,
                        next,
                        "",
                        harness.clock.instant(),
                        List.copyOf(unfetched),
                        false,
                        null,
                        !removed.isEmpty(),
                        removed));
        revision = next;
        unfetched.clear();
        harness.log.add(event);
        harness.commit("git", next, files);
        reconciler.hear(event);
        for (int round = 0; round < 2; round++) {
            reconciler.settle();
            LEAVES.forEach(this::judge);
            reconciler.settle();
            harness.clock.advance(Duration.ofSeconds(61));
        }
    }

    /** Does what the health-checker does. */
    private void judge(String leaf) {
        Kustomization unit = harness.read(
                ObjectId.of("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", leaf), Kustomization.class);
        if (UnitLedger.of(unit).run().phase().applied()) {
            boolean broken = harness.cluster
                    .get(ObjectId.of("v1", "ConfigMap", "apps", leaf))
                    .orElseThrow()
                    .path("data")
                    .toString()
                    .contains("broken");
            reconciler.hear(harness.judge(unit, broken ? Readiness.FAILED : Readiness.READY));
        }
    }

    private Diagnosis why(String unit) throws IOException {
        return Why.of(timelines(), EventFilter.ALL, unit).diagnosis();
    }

    private List<String> trace(String commit) throws IOException {
        return new Trace(timelines(), EventFilter.ALL, List.of(commit))
                .rows().stream()
                        .map(row -> SubjectKey.parse(row.subject()).name() + " " + row.state())
                        .toList();
    }

    private Timelines timelines() {
        return new ListedHistory(harness.log.events()).timelines();
    }

    @Test
    void aCommitThatChangesNothingInTheRenderTakesNoFailureOver() throws IOException {
        values.put("a" + Way.FILE, "broken");
        values.put("b" + Way.SYNTAX, "broken");
        List.of("a", "b").forEach(this::write);
        String broke = commit("breaker");
        fetch();
        files.put("a/map.yaml", files.get("a/map.yaml") + "\n# A comment\n");
        files.put("b/map.yaml", files.get("b/map.yaml") + "\n# A comment\n");
        commit("commenter");
        fetch();
        for (String leaf : List.of("a", "b")) {
            assertThat(why(leaf).cause().getCommits()).map(CommitRef::getId).containsExactly(broke);
        }

        values.clear();
        List.of("a", "b").forEach(this::write);
        String mended = commit("mender");
        fetch();
        for (String leaf : List.of("a", "b")) {
            assertThat(why(leaf).cause().getCommits()).map(CommitRef::getId).startsWith(mended);
        }
    }

    @Test
    void aRenameDoesNotLoseTheCommitThatBrokeAUnit() throws IOException {
        values.put("a" + Way.FILE, "broken");
        values.put("b" + Way.SYNTAX, "broken");
        List.of("a", "b").forEach(this::write);
        String broke = commit("breaker");
        fetch();
        files.put("a/z.yaml", files.remove("a/map.yaml"));
        files.put("b/z.yaml", files.remove("b/more.yaml"));
        String renamed = commit("renamer");
        fetch();

        assertThat(why("a").cause().getCommits()).map(CommitRef::getId).containsExactly(broke);
        assertThat(why("b").cause().getCommits()).map(CommitRef::getId).containsExactly(renamed, broke);
    }

    @Test
    void theCommitsThatAResetTookBackAreNotNamed() throws IOException {
        Map<String, String> good = Map.copyOf(files);
        String goodRevision = revision;
        files.put("a/more.yaml", "a: [");
        String first = commit("first");
        fetch();
        Map<String, String> broken = Map.copyOf(files);
        files.put("a/more.yaml", "a: b: c");
        String second = commit("second");
        fetch();

        reset(broken);
        fetch("main@sha1:" + first, List.of(second));
        assertThat(why("a").cause().getCommits()).map(CommitRef::getId).containsExactly(first);
        reset(good);
        fetch(goodRevision, List.of(first));
        assertThat(Causes.describe(why("a").cause()))
                .contains(goodRevision, "rewritten")
                .doesNotContain("first");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a: b: c", "url: see: here", "a: ["})
    void aCommitThatAForcePushReplacedIsNotNamed(String replacement) throws IOException {
        Map<String, String> good = Map.copyOf(files);
        files.put("a/more.yaml", "a: b: c");
        String gone = commit("first");
        fetch();

        reset(good);
        files.put("a/more.yaml", replacement);
        String present = commit("second");
        fetch("main@sha1:" + present, List.of(gone));

        assertThat(why("a").cause().getCommits()).map(CommitRef::getId).containsExactly(present);
        assertThat(why("a").cause().getTruncated()).isFalse();
    }

    @Test
    void aFailureAfterTheApplyPassesToTheCommitThatReplacedItsCause() throws IOException {
        Map<String, String> good = Map.copyOf(files);
        values.put("a" + Way.FILE, "broken");
        write("a");
        String gone = commit("first");
        fetch();

        reset(good);
        write("a");
        String present = commit("second");
        fetch("main@sha1:" + present, List.of(gone));

        assertThat(why("a").cause().getCommits()).map(CommitRef::getId).containsExactly(present);
    }

    @Test
    void aForcePushThatKeepsTheBreakerNamesItAlone() throws IOException {
        files.put("a/more.yaml", "a: b: c");
        String broke = commit("breaker");
        fetch();
        Map<String, String> broken = Map.copyOf(files);
        files.put("a/more.yaml", "# A comment\na: b: c");
        String gone = commit("commenter");
        fetch();

        reset(broken);
        fetch("main@sha1:" + bystander("README.md"), List.of(gone));

        assertThat(why("a").cause().getCommits()).map(CommitRef::getId).containsExactly(broke);
    }

    private void reset(Map<String, String> content) {
        files.clear();
        files.putAll(content);
        committed = content;
        commits++;
    }
}
