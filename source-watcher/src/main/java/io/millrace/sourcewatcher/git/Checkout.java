package io.millrace.sourcewatcher.git;

import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.FetchException;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.errors.ConfigInvalidException;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.TreeWalk;

/** Lists a commit's files straight from Git's objects. As in Flux, symbolic links are left out. */
final class Checkout {
    private static final int MAX_NESTING = 10;
    private static final int MAX_GITMODULES_BYTES = 1 << 20;

    /** The top of the repository or of a submodule, which lies in {@code folder}. */
    private record Root(GitRemote remote, ObjectReader reader, ObjectId tree, String folder, int nesting) {}

    private final FetchAttempt attempt;
    private final TreeCache listings;
    private final boolean submodules;
    private final List<String> sparse = new ArrayList<>();
    private final FileTree files = new FileTree();

    private Checkout(GitRepository.Spec spec, FetchAttempt attempt, TreeCache listings) throws IOException {
        this.attempt = attempt;
        this.listings = listings;
        this.submodules = Boolean.TRUE.equals(spec.recurseSubmodules());
        for (String path : spec.sparseCheckout()) {
            sparse.add(FileTree.normal(path));
        }
    }

    static FileTree of(
            GitRepository.Spec spec, FetchAttempt attempt, GitRemote remote, ObjectId commit, TreeCache listings)
            throws IOException {
        Checkout checkout = new Checkout(spec, attempt, listings);
        checkout.add(remote, commit, "", 0);
        for (String path : checkout.sparse) {
            if (checkout.files.file(path).isEmpty()
                    && checkout.files.folder(path).isEmpty()) {
                throw FetchException.retrying(
                        FailureReason.GIT, "sparse checkout dir '" + path + "' does not exist in repository");
            }
        }
        return checkout.files;
    }

    private void add(GitRemote remote, ObjectId commit, String folder, int nesting) throws IOException {
        ObjectReader reader = attempt.own(remote.repository().newObjectReader());
        ObjectId tree = remote.repository().parseCommit(commit).getTree();
        add(new Root(remote, reader, tree, folder, nesting), tree.name(), folder);
    }

    private void add(Root root, String tree, String folder) throws IOException {
        for (TreeCache.TreeEntry entry : listings.of(tree, root.reader())) {
            attempt.deadline().check();
            String name = entry.name();
            String path = folder + name;
            if (name.isEmpty() || name.equals(".") || name.equals("..") || name.contains("/")) {
                throw new IOException("the repository holds the unsafe path " + path);
            }
            if (!isWanted(path)) {
                continue;
            }
            if (entry.is(FileMode.TYPE_TREE)) {
                // This bounds the depth too, by the length of a path.
                files.putFolder(path);
                add(root, entry.id(), path + "/");
            } else if (entry.is(FileMode.TYPE_FILE)) {
                files.put(
                        path,
                        new Blob(
                                entry.id(),
                                entry.size(),
                                FileMode.EXECUTABLE_FILE.equals(entry.mode()),
                                () -> open(root.reader().open(ObjectId.fromString(entry.id())))));
            } else if (entry.is(FileMode.TYPE_GITLINK) && submodules) {
                Optional<String> url = submoduleUrl(
                        root.reader(), root.tree(), path.substring(root.folder().length()));
                if (url.isPresent()) {
                    addSubmodule(root.remote(), url.get(), ObjectId.fromString(entry.id()), path, root.nesting() + 1);
                }
            }
        }
    }

    /** Bytes in memory are passed on as they are, and a stream would take a buffer for each file. */
    private static InputStream open(ObjectLoader blob) throws IOException {
        return blob.isLarge() ? blob.openStream() : new ByteArrayInputStream(blob.getCachedBytes());
    }

    private void addSubmodule(GitRemote parent, String url, ObjectId commit, String path, int nesting)
            throws IOException {
        try {
            if (nesting > MAX_NESTING) {
                throw new IOException("submodules nest deeper than the limit of " + MAX_NESTING);
            }
            GitRemote remote = parent.submodule(url);
            remote.fetch(commit, 1);
            files.putFolder(path);
            add(remote, commit, path + "/", nesting);
        } catch (IOException e) {
            throw new IOException("the submodule '" + path + "'", e);
        }
    }

    /** Whether it is inside a sparse folder, or on the way to one. */
    private boolean isWanted(String path) {
        return sparse.isEmpty()
                || sparse.stream()
                        .anyMatch(folder -> folder.isEmpty()
                                || (path + "/").startsWith(folder + "/")
                                || folder.startsWith(path + "/"));
    }

    private static Optional<String> submoduleUrl(ObjectReader reader, ObjectId tree, String path) throws IOException {
        Config modules = new Config();
        try (TreeWalk file = TreeWalk.forPath(reader, Constants.DOT_GIT_MODULES, tree)) {
            if (file != null) {
                modules.fromText(
                        YamlReader.decode(reader.open(file.getObjectId(0)).getCachedBytes(MAX_GITMODULES_BYTES)));
            }
        } catch (ConfigInvalidException e) {
            throw new IOException(".gitmodules cannot be read", e);
        }
        return modules.getSubsections("submodule").stream()
                .filter(name -> path.equals(String.valueOf(modules.getString("submodule", name, "path"))
                        .replaceAll("^(\\./)+|/+$", "")))
                .flatMap(name -> Stream.ofNullable(modules.getString("submodule", name, "url")))
                .findFirst();
    }
}
