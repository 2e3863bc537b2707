package io.millrace.sourcewatcher.git;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Texts;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.transport.PackParser;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The bare repositories of one source, one for each URL. They are bounded, and so is what a fetch may add. */
final class ObjectCache {
    private static final Logger LOG = LoggerFactory.getLogger(ObjectCache.class);

    /** Past this many, which {@link SmallPacks} leaves only if there are many URLs, the cache starts afresh. */
    static final int MAX_PACKS = 50;

    /** JGit resolves a delta in memory. */
    private static final int MAX_OBJECT_BYTES = 100 << 20;

    private final FetchAttempt attempt;
    private final Path folder;
    private final Set<Path> opened = new HashSet<>();
    private final TransferLimits transferLimits;

    ObjectCache(FetchAttempt attempt, TransferLimits transferLimits) throws IOException {
        this.transferLimits = transferLimits;
        this.attempt = attempt;
        this.folder = attempt.cache();
        long bytes = 0;
        long packs = 0;
        for (Path repository : Folders.list(folder)) {
            List<Path> files = Folders.list(repository.resolve("objects/pack"));
            packs += Math.max(
                    0,
                    files.stream()
                                    .filter(file -> file.toString().endsWith(".pack"))
                                    .count()
                            - 1);
            for (Path file : files) {
                bytes += Files.size(file);
            }
        }
        if (packs >= MAX_PACKS || bytes > 2 * Artifact.MAX_BYTES) {
            clear();
        }
    }

    /** It is closed with the attempt. To a reader that is made for {@code negotiating}, history ends at the refs. */
    Repository open(GitUrl origin, BooleanSupplier negotiating) throws IOException {
        Path gitDir = folder.resolve(Digests.of(origin.toString()).replace(':', '-'));
        boolean exists = Files.exists(gitDir.resolve("config")) && (opened.contains(gitDir) || tidy(gitDir));
        opened.add(gitDir);
        if (!exists) {
            Folders.delete(gitDir);
        }
        Repository repository = attempt.own(
                new FileRepository(new FileRepositoryBuilder()
                        .setGitDir(gitDir.toFile())
                        .setBare()
                        .setup()) {
                    @Override
                    public ObjectInserter newObjectInserter() {
                        return guarded(super.newObjectInserter());
                    }

                    @Override
                    public ObjectReader newObjectReader() {
                        return negotiating.getAsBoolean()
                                ? tipsOnly(this, super.newObjectReader())
                                : super.newObjectReader();
                    }
                });
        if (!exists) {
            repository.create(true);
        }
        return repository;
    }

    /** False if the repository is of no more use. */
    private static boolean tidy(Path gitDir) {
        try {
            SmallPacks.join(gitDir);
            return true;
        } catch (IOException | RuntimeException e) {
            LOG.warn("Cannot repack the cache, which starts afresh: {}", Texts.describe(e));
            return false;
        }
    }

    void clear() throws IOException {
        Folders.delete(folder);
    }

    /**
     * Without protocol v2, JGit misreads the answer to a shallow fetch that offers 32 commits or more. The tips tell the
     * server as much, since it is told where the cache's history really ends.
     */
    private static ObjectReader tipsOnly(Repository repository, ObjectReader reader) {
        return new ObjectReader.Filter() {
            @Override
            protected ObjectReader delegate() {
                return reader;
            }

            @Override
            public Set<ObjectId> getShallowCommits() throws IOException {
                Set<ObjectId> ends = new HashSet<>(reader.getShallowCommits());
                try (RevWalk walk = new RevWalk(reader)) {
                    for (Ref ref : repository.getRefDatabase().getRefs()) {
                        if (ref.getObjectId() != null && reader.has(ref.getObjectId())) {
                            ends.add(walk.peel(walk.parseAny(ref.getObjectId())).copy());
                        }
                    }
                }
                return ends;
            }
        };
    }

    /** Every transport hands its pack to an inserter. */
    private ObjectInserter guarded(ObjectInserter inserter) {
        return new ObjectInserter.Filter() {
            @Override
            protected ObjectInserter delegate() {
                return inserter;
            }

            @Override
            public PackParser newPackParser(InputStream pack) throws IOException {
                PackParser parser = inserter.newPackParser(transferLimits.toDisk(pack));
                parser.setMaxObjectSizeLimit(MAX_OBJECT_BYTES);
                return parser;
            }
        };
    }
}
