package io.millrace.sourcewatcher.git;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.GitRepository;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchException;
import io.millrace.sourcewatcher.semver.Range;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;

/**
 * What {@code spec.ref} names on the server.
 *
 * @param label what the revision starts with; it may be empty
 * @param ref empty for a pinned commit
 */
record ResolvedRef(String label, ObjectId commit, Optional<Ref> ref) {
    private static final String PEELED = "^{}";

    /** Asks only for refs, and for a pinned commit not even that. */
    static ResolvedRef of(GitRepository source, GitRemote remote) throws IOException {
        GitRepository.Ref wanted = requireNonNullElse(
                source.getSpec().ref(), new GitRepository.Ref(null, null, null, null, null, Map.of()));
        String commit = requireNonNullElse(wanted.commit(), "");
        String name = requireNonNullElse(wanted.name(), "");
        String semver = requireNonNullElse(wanted.semver(), "");
        String tag = requireNonNullElse(wanted.tag(), "");
        if (!commit.isEmpty()) {
            if (!ObjectId.isId(commit)) {
                throw FetchException.stalling(
                        FailureReason.GIT, "spec.ref.commit must be 40 hex digits, and not '" + commit + "'");
            }
            return new ResolvedRef(
                    name.isEmpty() ? requireNonNullElse(wanted.branch(), "") : name,
                    ObjectId.fromString(commit),
                    Optional.empty());
        }
        if (!name.isEmpty()) {
            return at(name, remote.ref(name.replace(PEELED, "")));
        }
        if (!semver.isEmpty()) {
            return highest(semver, remote);
        }
        return tag.isEmpty()
                ? at(source.branch(), remote.ref(Constants.R_HEADS + source.branch()))
                : at(tag, remote.ref(Constants.R_TAGS + tag));
    }

    String revision() {
        return (label.isEmpty() ? "" : label + "@") + "sha1:" + commit.name();
    }

    /** Brings it into the cache, and returns the tag or the commit. A ref may have moved since it was listed. */
    ObjectId fetch(GitRemote remote, int depth) throws IOException {
        if (ref.isPresent()) {
            return remote.fetch(ref.get(), depth);
        }
        remote.fetch(commit, depth);
        return commit;
    }

    private static ResolvedRef at(String label, Ref ref) {
        return new ResolvedRef(label, requireNonNullElse(ref.getPeeledObjectId(), ref.getObjectId()), Optional.of(ref));
    }

    private static ResolvedRef highest(String range, GitRemote remote) throws IOException {
        Map<String, Ref> tags = new HashMap<>();
        remote.list(Constants.R_TAGS + "*").stream()
                .filter(ref -> ref.getName().startsWith(Constants.R_TAGS))
                .forEach(ref -> tags.put(ref.getName().substring(Constants.R_TAGS.length()), ref));
        List<String> tied = new Range(range).highest(tags.keySet());
        ResolvedRef newest = null;
        int newestTime = Integer.MIN_VALUE;
        for (String tag : tied) {
            ResolvedRef target = at(tag, requireNonNull(tags.get(tag)));
            // As in Flux, the later commit wins among tags that differ only in build metadata.
            int time = tied.size() == 1
                    ? 0
                    : remote.repository().parseCommit(target.fetch(remote, 1)).getCommitTime();
            if (time >= newestTime) {
                newest = target;
                newestTime = time;
            }
        }
        if (newest == null) {
            throw new IOException("no match found for semver: " + range);
        }
        return newest;
    }
}
