package io.millrace.reconciler.render;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.HeapBudget;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.artifact.Contents;
import io.millrace.reconciler.cause.FileSet;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Keeps each unit's latest render, so that it is made again only when something that it reads has changed. */
public final class Renders<T extends Unit> {
    /** The most text that is kept of all renders. Beyond it, the large ones are made again for each run. */
    private static final long MAX_KEPT_BYTES = Runtime.getRuntime().maxMemory() / 8;

    private static final long LARGE_BYTES = 256 << 10;

    /**
     * The objects of a unit.
     *
     * @param digest names them, and gives away no secret
     * @param contentDigest the same, whatever their order
     * @param formerDigest what they were named by under the artifact before
     */
    public record Render(
            List<ObjectNode> objects,
            String digest,
            String contentDigest,
            String formerDigest,
            Set<String> privateFields) {
        public boolean is(String name) {
            return name.equals(digest) || name.equals(formerDigest);
        }
    }

    /**
     * What is kept of a render, whatever artifact it is used for.
     *
     * @param open a digest of all but the secret content
     * @param complete whether it has no secret content, or that is in the digest under a key
     */
    private record Built(
            String inputs,
            List<String> objects,
            String open,
            String unordered,
            boolean complete,
            Mask secrets,
            Set<String> privateFields) {
        long length() {
            return objects.stream().mapToLong(String::length).sum();
        }
    }

    /** {@code former} holds the secrets and the public values of earlier renders, which the cluster may still have. */
    private record Kept(
            String spec, String artifact, String digest, Built built, Mask former, Optional<FilesRead> filesRead) {}

    /** The files that a render was made from, with the digest that each had, in an artifact with these names. */
    private record FilesRead(Renderer.Reads reads, FileSet files, List<String> digests, String names) {
        static FilesRead of(Renderer.Reads reads, FileSet files, Contents contents) {
            return new FilesRead(
                    reads, files, reads.paths().stream().map(contents::digestOf).toList(), contents.names());
        }

        boolean hasChangedIn(Contents contents) {
            return !of(reads, files, contents).digests.equals(digests);
        }
    }

    private final Renderer<T> renderer;
    private final Optional<String> digestKey;
    private final Map<SubjectKey, Kept> kept = new ConcurrentHashMap<>();
    private final Counter made;

    public Renders(Renderer<T> renderer, Optional<String> digestKey, MeterRegistry meters) {
        this.renderer = renderer;
        this.digestKey = digestKey;
        this.made = meters.counter("millrace.renders");
    }

    /** The latest render, if it is of this spec and this artifact. Variables and remote bases are not read again. */
    public Optional<Render> latest(T unit, Artifact artifact, Mask mask) {
        return Optional.ofNullable(kept.get(unit.key()))
                .filter(last ->
                        last.spec().equals(spec(unit)) && last.artifact().equals(artifact.digest()))
                .map(last -> open(last, last.digest(), mask));
    }

    /** A render, for {@link #restore}. It holds secrets. */
    public static ObjectNode save(Render render, Mask mask) {
        return Json.object().setAll(Map.of("render", Json.tree(render), "secrets", mask.save()));
    }

    /** A render that was saved. The mask also learns the secrets of the latest one, which may be live. */
    public Render restore(SubjectKey unit, JsonNode saved, Mask mask) {
        Optional.ofNullable(kept.get(unit))
                .ifPresent(
                        last -> mask.addAll(last.former()).addAll(last.built().secrets()));
        String json = saved.path("render").toString();
        HeapBudget.draw(2 * ParseLimit.ofJson(json));
        Render render = Json.parse(json, Render.class);
        mask.recall(saved.path("secrets"));
        mask.disclosure().show(render.objects().stream().map(JsonNode::toString).toList(), render.privateFields());
        return render;
    }

    /** Whether it is known which files the unit's last render read. */
    public boolean knowsFilesOf(SubjectKey unit) {
        return filesRead(unit).isPresent();
    }

    /** Whether one of those files is different in this artifact. A render can also change in other ways. */
    public boolean isTouched(SubjectKey unit, Contents contents) {
        return filesRead(unit).filter(known -> known.hasChangedIn(contents)).isPresent();
    }

    private Optional<FilesRead> filesRead(SubjectKey unit) {
        return Optional.ofNullable(kept.get(unit)).flatMap(Kept::filesRead);
    }

    public Render render(T unit, Artifact artifact, Artifacts.Lease files, ReadSet read, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        Kept last = kept.get(unit.key());
        Mask secrets = new Mask();
        Contents contents = files.contents();
        Optional<FilesRead> unchanged = Optional.ofNullable(last)
                .filter(known -> known.spec().equals(spec(unit)))
                .flatMap(Kept::filesRead)
                .filter(known -> known.names().equals(contents.names()) && !known.hasChangedIn(contents));
        boolean opened = false;
        try (Renderer.Build build =
                renderer.prepare(unit, files.root(), unchanged.map(FilesRead::reads), read, secrets)) {
            unchanged.map(FilesRead::files).ifPresent(read::reuse);
            boolean reused = last != null
                    && last.spec().equals(spec(unit))
                    && last.built().inputs().equals(build.inputs());
            Built built = reused ? requireNonNull(last).built() : make(build, secrets);
            Mask former = last == null
                    ? new Mask()
                    : reused
                            ? last.former()
                            : new Mask()
                                    .addAll(last.former())
                                    .addAll(last.built().secrets());
            // With no key, secret content counts by the versions of what it was made from.
            String digest = built.complete()
                    ? built.open()
                    : Digests.of(built.open() + artifact.digest() + build.secretVersions());
            Kept next = new Kept(
                    spec(unit),
                    artifact.digest(),
                    digest,
                    built,
                    former,
                    build.reads().map(reads -> FilesRead.of(reads, read.files(), contents)));
            kept.put(unit.key(), next);
            if (!reused
                    && built.length() > LARGE_BYTES
                    && kept.values().stream()
                                    .mapToLong(other -> other.built().length())
                                    .sum()
                            > MAX_KEPT_BYTES) {
                kept.remove(unit.key());
            }
            opened = true;
            return open(next, reused ? requireNonNull(last).digest() : digest, mask);

        } finally {
            if (unchanged.isEmpty()) {
                read.files().seal(contents::digestOf);
            }
            if (!opened) {
                mask.addAll(secrets);
            }
        }
    }

    /** The latest render is live, and the values of those before it are not. */
    public void applied(SubjectKey unit) {
        kept.computeIfPresent(
                unit,
                (key, last) -> new Kept(
                        last.spec(), last.artifact(), last.digest(), last.built(), new Mask(), last.filesRead()));
    }

    public void forget(Predicate<SubjectKey> units) {
        kept.keySet().removeIf(units);
    }

    private Built make(Renderer.Build build, Mask secrets) throws RunFailure, IOException, InterruptedException {
        made.increment();
        List<ObjectNode> objects = build.run();
        List<String> texts = objects.stream().map(JsonNode::toString).toList();
        secrets.disclosure().show(texts, build.privateFields());
        List<Optional<String>> digests = objects.stream()
                .map(new ObjectRecords("", secrets, digestKey)::digest)
                .toList();
        return new Built(
                build.inputs(),
                texts,
                Digests.of(
                        digests.stream().map(digest -> digest.orElse("secret")).collect(joining("\n"))),
                Digests.of(digests.stream().flatMap(Optional::stream).sorted().collect(joining("\n"))),
                digests.stream().allMatch(Optional::isPresent),
                secrets,
                build.privateFields());
    }

    private static Render open(Kept render, String formerDigest, Mask mask) {
        // A run holds each object as rendered, and as it is live.
        HeapBudget.draw(2
                * render.built().objects().stream()
                        .mapToLong(ParseLimit::ofJson)
                        .sum());
        mask.addAll(render.former()).addAll(render.built().secrets());
        return new Render(
                render.built().objects().stream()
                        .map(json -> (ObjectNode) Json.parse(json))
                        .toList(),
                render.digest(),
                render.built().complete() ? render.built().unordered() : render.digest(),
                formerDigest,
                render.built().privateFields());
    }

    private static String spec(Unit unit) {
        return unit.uid() + " " + unit.generation();
    }
}
