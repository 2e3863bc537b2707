package io.millrace.sourcewatcher.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Commit;
import io.millrace.events.RevisionChanged;
import io.millrace.events.SourceChanged;
import io.millrace.events.SourceFailed;
import io.millrace.events.UnitChange;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Causes;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class SourceStatusUpdateTest {
    private static final FetchResult FAILURE = new FetchResult.Failed(FailureReason.GIT, "no route", true);

    private final GitRepository source = Json.parse("""
            {"metadata": {"namespace": "shop", "name": "app", "uid": "u", "generation": 1}, "spec": {"url": "http://git", "interval": "1m"}, "status": {}}
            """, GitRepository.class);

    private String editor = "creator";

    @Test
    void aFailureIsBlamedOnTheEditsSinceTheLastFetchThatWorked() {
        assertThat(find(FAILURE, "log"))
                .map(SourceStatusUpdateTest::blamed)
                .containsExactly("SourceFailed: the creation of GitRepository/shop/app by creator");
        find(stored("A", "one"), "log");
        edit("url", "http://typo", "ada");
        assertThat(find(FAILURE, "log"))
                .map(SourceStatusUpdateTest::blamed)
                .containsExactly("SourceChanged", "SourceFailed: an edit of GitRepository/shop/app by ada");
        edit("url", "http://other", "bob");
        assertThat(blamed(find(FAILURE, "log").get(1))).contains("by ada", "by bob");
        edit("url", "http://git", "cy");
        assertThat(find(stored("A", "one"), "log"))
                .map(Event::type)
                .containsExactly("SourceChanged", "SourceRecovered");
        edit("interval", "2m", "dan");
        assertThat(find(FAILURE, "log")).map(SourceStatusUpdateTest::blamed).containsExactly("SourceFailed");
        edit("timeout", "2m", "eve");
        assertThat(find(FAILURE, "log"))
                .map(SourceStatusUpdateTest::blamed)
                .containsExactly("SourceChanged", "SourceFailed");
    }

    @Test
    void anEditWhileSuspendedIsBlamedAndTheOneWhoResumesIsNot() {
        find(stored("A", "one"), "log");
        suspend(true);
        edit("url", "http://typo", "ada");
        find(new FetchResult.Suspended(), "log");
        suspend(false);
        edit("url", "http://typo", "bob");
        assertThat(find(FAILURE, "log"))
                .map(SourceStatusUpdateTest::blamed)
                .containsExactly("SourceChanged", "SourceFailed: an edit of GitRepository/shop/app by ada");
    }

    @Test
    void revisionsABAAreThreeEventsAndARepeatIsNone() {
        assertThat(Stream.of("A", "A", "B", "A")
                        .flatMap(revision -> find(stored(revision, "one"), "log").stream())
                        .map(event -> event.id() + " " + ((RevisionChanged) event.payload()).getPreviousRevision()))
                .containsExactly("u.1 null", "u.2 A", "u.3 B");
        assertThat(source.artifact().orElseThrow().metadata()).containsEntry(Artifact.EVENT_ID, "u.3");
    }

    @Test
    void anOutageIsOneFailureAndOneRecoveryAndKeepsTheArtifact() {
        find(stored("A", "one"), "log");

        assertThat(find(FAILURE, "log")).map(Event::type).containsExactly("SourceFailed");
        assertThat(find(FAILURE, "log")).isEmpty();
        assertThat(source.artifact()).map(Artifact::revision).contains("A");
        assertThat(source.condition("Ready"))
                .map(ready -> ready.getStatus() + " " + ready.getMessage())
                .contains("False no route");
        assertThat(find(stored("B", "one"), "log"))
                .map(Event::type)
                .containsExactly("SourceRecovered", "RevisionChanged");
        assertThat(source.condition("FetchFailed")).isEmpty();
    }

    @Test
    void aFailureIsToldAgainForAnotherReasonAndInANewLog() {
        find(FAILURE, "log");

        assertThat(find(FAILURE, "new log")).map(Event::id).containsExactly("u.2");
        assertThat(find(new FetchResult.Failed(FailureReason.AUTHENTICATION, "x".repeat(3_000), true), "new log"))
                .map(event -> ((SourceFailed) event.payload()).getTruncated())
                .containsExactly(true);
    }

    @Test
    void aNewOwnerMovesTheUrlQuietlyAndANewLogGetsABaseline() {
        find(stored("A", "one"), "log");

        assertThat(find(stored("A", "two"), "log")).isEmpty();
        assertThat(source.artifact()).map(Artifact::url).contains("two");
        assertThat(find(stored("A", "two"), "new log")).map(Event::id).containsExactly("u.2");
    }

    @Test
    void aFailureIsRetriedSoonAndNeverLaterThanTheInterval() {
        FetchSchedule schedule = FetchSchedule.NONE;
        List<Long> waits = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            schedule = schedule.after(source, "state", FAILURE, false, Instant.EPOCH);
            waits.add(schedule.next().getEpochSecond());
        }

        assertThat(waits).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 60L, 60L);
        assertThat(schedule.isDue(source, "state", Instant.EPOCH)).isFalse();
        assertThat(schedule.isDue(source, "another", Instant.EPOCH)).isTrue();
        source.getMetadata().setAnnotations(Map.of(Managed.REQUESTED_AT, "now"));
        assertThat(schedule.isDue(source, "state", Instant.EPOCH)).isTrue();
    }

    @Test
    void aMissingUpstreamIsOverlookedForHalfAMinuteAndNoOtherFailureIs() {
        FetchResult missing = new FetchResult.Failed(FailureReason.SOURCE_EMPTY, "no artifact", true);
        FetchSchedule schedule = FetchSchedule.NONE;
        assertThat(schedule.suppresses(FAILURE)).isFalse();

        while (schedule.suppresses(missing)) {
            schedule = schedule.after(source, "state", missing, false, schedule.next());
        }
        assertThat(schedule.next()).isEqualTo(Instant.ofEpochSecond(31));
    }

    @Test
    void suspendingAndResumingAreEachToldOnceAndAgainInANewLog() {
        find(stored("A", "one"), "log");
        suspend(true);
        assertThat(find(new FetchResult.Suspended(), "log"))
                .map(Event::payload)
                .containsExactly(new SourceChanged(UnitChange.SUSPENDED, 1L, "creator"));
        published();
        assertThat(find(new FetchResult.Suspended(), "log")).isEmpty();
        assertThat(find(new FetchResult.Suspended(), "new log"))
                .map(Event::type)
                .containsExactly("SourceChanged");
        published();
        assertThat(find(new FetchResult.Suspended(), "new log")).isEmpty();
        suspend(false);
        assertThat(find(stored("A", "one"), "new log"))
                .map(Event::type)
                .containsExactly("SourceChanged", "RevisionChanged");
    }

    @Test
    void statusHasRoomForTheLargestRevisionAndTheEventItselfStaysWhole() {
        List<Commit> commits = IntStream.range(0, 100)
                .mapToObj(i -> Commit.newBuilder()
                        .setId(Integer.toString(i))
                        .setAuthor("a".repeat(100))
                        .setTime(Instant.EPOCH)
                        .setSubject("s".repeat(200))
                        .setPaths(List.of("p".repeat(900)))
                        .build())
                .toList();
        FetchResult fetched = new FetchResult.Stored(
                "A",
                new FetchResult.ArtifactFile("path", "url", "digest", 1),
                ArtifactDetails.saying("stored"),
                new FetchResult.Commits(commits, false, List.of()));
        SourceStatusUpdate update = new SourceStatusUpdate(source, "log", "prod", Instant.EPOCH);
        update.edit(fetched, Optional.empty());

        RevisionChanged kept = (RevisionChanged) find(fetched, "log").get(0).payload();

        assertThat(((RevisionChanged) update.events().get(0).payload()).getCommits())
                .isEqualTo(commits);
        assertThat(source.condition("millrace.io/Ledger").orElseThrow().getMessage())
                .hasSizeLessThan(16_000);
        assertThat(kept.getTruncated()).isTrue();
        assertThat(kept.getCommits()).isNotEmpty().allMatch(commit -> commit.getPaths() == null);
    }

    private void suspend(boolean suspended) {
        source.setSpec(Json.parse(
                ((ObjectNode) Json.tree(source.getSpec()))
                        .put("suspend", suspended)
                        .toString(),
                GitRepository.Spec.class));
    }

    private void edit(String field, String value, String by) {
        source.setSpec(Json.parse(
                ((ObjectNode) Json.tree(source.getSpec())).put(field, value).toString(), GitRepository.Spec.class));
        source.getMetadata().setGeneration(source.generation() + 1);
        editor = by;
    }

    private static String blamed(Event event) {
        return event.type()
                + Causes.of(event).map(cause -> ": " + Causes.describe(cause)).orElse("");
    }

    private void published() {
        ObjectNode status = ((ObjectNode) Json.tree(source.getStatus()))
                .setAll(new StatusEdit(source, 1, Instant.EPOCH)
                        .ledger(SourceLedger.of(source).published())
                        .patch());
        source.setStatus(Json.parse(status.toString(), GitRepository.Status.class));
    }

    /** Writes the status that a fetch calls for, and returns the events that ride in it. */
    private List<Event> find(FetchResult fetched, String log) {
        ObjectNode status = ((ObjectNode) Json.tree(source.getStatus()))
                .setAll(new SourceStatusUpdate(source, log, "prod", Instant.EPOCH)
                        .against(new SourceStatusUpdate.Background(
                                Optional.of(editor), Optional.empty(), Optional.empty(), Optional.empty()))
                        .edit(fetched, Optional.empty())
                        .patch());
        source.setStatus(Json.parse(status.toString(), GitRepository.Status.class));
        return SourceLedger.of(source).unpublished().stream()
                .map(text -> StoredEvent.read(text).orElseThrow())
                .toList();
    }

    private static FetchResult stored(String revision, String url) {
        return new FetchResult.Stored(
                revision,
                new FetchResult.ArtifactFile("path", url, "digest of " + revision, 1),
                ArtifactDetails.saying("stored"));
    }

    @Test
    void anEditByHandThatBringsAnotherRevisionIsKeptForTheUnits() {
        find(stored("A", "one"), "log");
        edit("timeout", "2m", "ada");
        find(stored("A", "one"), "log");
        find(stored("B", "one"), "log");
        edit("url", "http://fork", "kustomize-controller");
        find(stored("C", "one"), "log");
        assertThat(SourceLedger.of(source).retargeted()).isNull();
        edit("url", "http://other", "bob");
        find(stored("D", "one"), "log");
        assertThat(SourceLedger.of(source).retargeted().others())
                .containsExactly("an edit of GitRepository/shop/app by bob");
    }
}
