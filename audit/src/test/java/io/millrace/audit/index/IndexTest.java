package io.millrace.audit.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.audit.EventFilter;
import io.millrace.audit.PlainJson;
import io.millrace.audit.history.Blame;
import io.millrace.audit.history.Board;
import io.millrace.audit.history.Decided;
import io.millrace.audit.history.Diff;
import io.millrace.audit.history.DoraReport;
import io.millrace.audit.history.ReplayedTimelines;
import io.millrace.audit.history.Timelines;
import io.millrace.audit.history.Trace;
import io.millrace.audit.history.Why;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The index against a full replay, on seeded random logs that it reads a piece at a time. */
class IndexTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void everyQuestionHasTheAnswerOfAFullReplay(int seed) throws IOException {
        Random random = new Random(seed);
        RandomLog story = new RandomLog(random);
        PartitionedLog log = new PartitionedLog();
        try (Index index = new Index(folder.resolve("a b?.db"))) {
            for (int from = 0, to; from < story.events.size(); from = to) {
                to = Math.min(story.events.size(), from + 1 + random.nextInt(random.nextBoolean() ? 5 : 200));
                story.events.subList(from, to).forEach(log::add);
                log.handedOn = 0;
                index.update(log, left -> {});
                assertThat(log.handedOn)
                        .as("only what is new is read, and each partition's last")
                        .isLessThanOrEqualTo(to - from + PartitionedLog.PARTITIONS);
            }
            StringBuilder all = new StringBuilder();
            for (int round = 0; round < 12; round++) {
                long choice = random.nextLong();
                List<String> replayed = answers(new ReplayedTimelines(log), story, new Random(choice));
                assertThat(answers(index, story, new Random(choice))).containsExactlyElementsOf(replayed);
                all.append(replayed);
            }
            assertThat(all)
                    .as("the seed reaches each state")
                    .contains(
                            "\"failed\"",
                            "\"ready\"",
                            "\"unchanged\"",
                            "\"blocked\"",
                            "has been deleted",
                            "approved by ada");
        }
    }

    @Test
    void aLogThatIsReplacedOrLosesRecordsIsReadAnew() throws IOException {
        try (Index index = new Index(folder.resolve("index.db"))) {
            for (int seed : List.of(1, 2, 3)) {
                RandomLog story = new RandomLog(new Random(seed));
                PartitionedLog log = new PartitionedLog();
                story.events.subList(0, seed == 3 ? 100 : story.events.size()).forEach(log::add);
                for (int round = 0; round < 2; round++) {
                    index.update(log, left -> {});
                    assertThat(answers(index, story, new Random(seed)))
                            .containsExactlyElementsOf(answers(new ReplayedTimelines(log), story, new Random(seed)));
                    log.expired += 3;
                }
                assertThat(index.extent().omissions()).isNotEmpty();
            }
        }
    }

    @Test
    void aDamagedFileIsTheIndexsFaultAndCanBeDiscarded() throws IOException {
        Path file = Files.writeString(
                folder.resolve("index.db"), "not a database, and long enough for SQLite to say so".repeat(100));

        assertThatThrownBy(() -> new Index(file).update(new PartitionedLog(), left -> {}))
                .isInstanceOf(IndexException.class);
        Index.discard(file);
        try (Index index = new Index(file)) {
            index.update(new PartitionedLog(), left -> {});
            assertThat(index.at(key -> true, Instant.MAX).units()).isEmpty();
        }
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    private interface Answer {
        Object get() throws IOException;
    }

    private static List<String> answers(Timelines timelines, RandomLog story, Random random) throws IOException {
        Instant one = story.events.get(random.nextInt(story.events.size())).time();
        Instant two = random.nextInt(4) == 0 ? Instant.MAX : one.plusSeconds(random.nextInt(20_000));
        String unit = "u" + random.nextInt(RandomLog.UNITS);
        String commit = story.commits.get(random.nextInt(story.commits.size()));
        EventFilter between = new EventFilter(List.of(), List.of(), one, two);
        List<String> answers = new ArrayList<>();
        for (Answer answer : List.<Answer>of(
                () -> timelines.at(key -> true, one).unitsWithObjects(),
                timelines::extent,
                () -> Diff.of(timelines, EventFilter.ALL, one, two),
                () -> Blame.of(timelines, between, "Deployment/shop/" + unit),
                () -> Blame.of(timelines, EventFilter.ALL, "Kustomization/shop/" + unit),
                () -> new Trace(timelines, EventFilter.ALL, List.of(commit.substring(0, 8))).rows(),
                () -> new Trace(timelines, EventFilter.ALL.upTo(two), List.of(commit))
                        .writes()
                        .first(),
                () -> DoraReport.of(timelines, between),
                () -> Decided.in(timelines, between),
                () -> Why.of(timelines, EventFilter.ALL.upTo(one), unit),
                () -> Why.of(timelines, EventFilter.ALL.upTo(story.deletedAt), "u0"),
                () -> new Board(timelines, one).overview(),
                () -> new Board(timelines, two).subject(new SubjectKey("Kustomization", "shop", unit)),
                () -> new Board(timelines, two)
                        .revision("GitRepository/shop/git", "main@sha1:" + commit)
                        .orElse(null))) {
            try {
                answers.add(PlainJson.tree(answer.get()).toString());
            } catch (IllegalArgumentException e) {
                answers.add(e.getMessage());
            }
        }
        return answers;
    }
}
