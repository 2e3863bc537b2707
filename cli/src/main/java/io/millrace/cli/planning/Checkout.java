package io.millrace.cli.planning;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.service.Refusal;
import io.millrace.sandbox.programs.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The files of one side of a plan.
 *
 * @param revision as Flux writes it
 */
record Checkout(Path root, List<String> files, String revision) {
    /** The commit that a merge makes is not known yet. */
    private static final String NEXT_COMMIT = "0".repeat(40);

    /** The working tree around a folder, less the files that Git ignores. */
    static Checkout around(Path folder) throws IOException, InterruptedException {
        Path root = Path.of(git(folder, Map.of(), "this is not a Git checkout", "rev-parse", "--show-toplevel")
                        .strip())
                .toRealPath();
        for (String entry : list(root, Map.of(), "ls-files", "-z", "-t")) {
            if (entry.startsWith("S ") && !Files.exists(root.resolve(entry.substring(2)), LinkOption.NOFOLLOW_LINKS)) {
                throw new Refusal(
                        "this checkout is sparse, so the files that it lacks would count as deleted; run git sparse-checkout disable");
            }
        }
        return new Checkout(
                root,
                list(root, Map.of(), "ls-files", "-z", "--cached", "--others", "--exclude-standard"),
                "sha1:" + NEXT_COMMIT);
    }

    /** Writes a commit of this repository into an empty folder. The checkout and its index stay as they are. */
    Checkout at(String ref, Path folder) throws IOException, InterruptedException {
        String commit = git(
                        root,
                        Map.of(),
                        "--base " + ref + " names no commit here; a shallow clone may have to fetch it first",
                        "rev-parse",
                        "--quiet",
                        "--verify",
                        "--end-of-options",
                        ref + "^{commit}")
                .strip();
        Map<String, String> index =
                Map.of("GIT_INDEX_FILE", folder.resolve("index").toString(), "GIT_LFS_SKIP_SMUDGE", "1");
        Path tree = Files.createDirectory(folder.resolve("tree"));
        git(root, index, "cannot read " + ref, "read-tree", "--no-sparse-checkout", commit);
        git(root, index, "cannot read " + ref, "checkout-index", "--all", "--prefix=" + tree + "/");
        return new Checkout(tree, list(root, index, "ls-files", "-z"), "sha1:" + commit);
    }

    /** With no file changed there is no new commit, and so the revision stays. */
    Checkout after(Checkout base) throws IOException, InterruptedException {
        boolean same = Set.copyOf(files).equals(Set.copyOf(base.files))
                && list(root, Map.of(), "diff", "-z", "--name-only", "--no-renames", base.commit(), "--")
                        .isEmpty();
        return same ? new Checkout(root, files, base.revision) : this;
    }

    /** The submodules that differ from the base's. Their files are read on neither side. */
    List<String> submodulesChangedSince(Checkout base) throws IOException, InterruptedException {
        List<String> entries = list(
                root, Map.of(), "diff", "-z", "--raw", "--no-renames", "--ignore-submodules=none", base.commit(), "--");
        // Each path follows its two modes, and 160000 is that of a submodule.
        return IntStream.range(0, entries.size() / 2)
                .filter(at -> entries.get(2 * at).matches(":([0-9]+ )?160000 .*"))
                .mapToObj(at -> entries.get(2 * at + 1))
                .toList();
    }

    String commit() {
        return revision.substring(revision.indexOf(':') + 1);
    }

    private static List<String> list(Path root, Map<String, String> variables, String... arguments)
            throws IOException, InterruptedException {
        return Stream.of(
                        git(root, variables, "cannot list the files", arguments).split("\0", -1))
                .filter(name -> !name.isEmpty())
                .toList();
    }

    private static String git(Path folder, Map<String, String> variables, String failure, String... arguments)
            throws IOException, InterruptedException {
        Path errors = Files.createTempFile("millrace-git-", "");
        try {
            ProcessBuilder builder =
                    new ProcessBuilder("git").directory(folder.toFile()).redirectError(errors.toFile());
            builder.command().addAll(List.of(arguments));
            builder.environment().putAll(variables);
            builder.environment().put("GIT_OPTIONAL_LOCKS", "0");
            Process process = builder.start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                String said = Child.tail(errors).strip();
                throw new Refusal(failure + (said.isEmpty() ? "" : ": " + said));
            }
            return output;
        } finally {
            Files.delete(errors);
        }
    }
}
