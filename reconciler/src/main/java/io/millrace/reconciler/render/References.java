package io.millrace.reconciler.render;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.text.Texts;
import io.millrace.reconciler.cause.FileSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.remote.RemoteBases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/** Finds what a kustomization file names, and refuses what leaves the artifact. */
final class References {
    private final Roots roots;
    private final Optional<RemoteBases.Batch> remote;
    private final FileSet read;
    private final Mask mask;

    References(Roots roots, Optional<RemoteBases.Batch> remote, FileSet read, Mask mask) {
        this.read = read;
        this.roots = roots;
        this.remote = remote;
        this.mask = mask;
    }

    /** A remote one is fetched, and the kustomization is changed to name the copy. Only a {@code resource} can be in Git. */
    Path resolve(Path file, ObjectNode kustomization, String reference, boolean resource)
            throws RunFailure, IOException, InterruptedException {
        String shown = reference
                .replaceFirst("://[^/]*@", "://***@")
                .replaceAll("(?i)([?&](?!ref=|version=)[^=&]*=)[^&]*", "$1***");
        String named = roots.name(file) + ": " + shown;
        if (!Walk.isRemote(reference)) {
            return local(file, reference, named);
        }
        Pattern.compile("://(?:[^/:@]*:)?([^/]*)@")
                .matcher(reference)
                .results()
                .forEach(password -> mask.add(password.group(1)));
        read.remote();
        RemoteBases.Fetched fetched;
        try {
            fetched = remote.orElseThrow(
                            () -> RunFailure.build(named + " is remote, and --no-remote-bases forbids that"))
                    .get(reference, resource);
        } catch (RemoteBases.Pending e) {
            throw e;
        } catch (IOException e) {
            throw RunFailure.build(named + " cannot be fetched: " + Texts.describe(e));
        }
        roots.add(fetched.root(), shown + ": ");
        Fields.replaceText(
                kustomization,
                reference,
                "./" + requireNonNull(roots.place(file).getParent()).relativize(roots.place(fetched.path())));
        return fetched.path();
    }

    /** Whether there is such a path beside a file. One that {@link #resolve} would refuse counts, so that it is refused. */
    boolean exists(Path file, String reference) {
        try {
            return !roots.contains(file, reference)
                    || Files.exists(file.resolveSibling(reference).normalize());
        } catch (IOException | InvalidPathException e) {
            return true;
        }
    }

    private Path local(Path file, String reference, String named) throws RunFailure, IOException {
        try {
            Path path = file.resolveSibling(reference).normalize();
            if (!roots.contains(file, reference)) {
                throw RunFailure.build(named + " points outside the artifact");
            }
            if (!Files.exists(path)) {
                read.addMissing(roots.name(path));
                throw RunFailure.build(named + " does not exist");
            }
            return path;
        } catch (InvalidPathException e) {
            throw RunFailure.build(named + " is not a path");
        }
    }
}
