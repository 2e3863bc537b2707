package io.millrace.sourcewatcher.git;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sourcewatcher.store.ArchiveWriter;
import io.millrace.sourcewatcher.store.IgnoreRules;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.treewalk.TreeWalk;

/** Archives a commit's files straight from Git's objects. As in Flux, symbolic links are left out. */
final class TreeArchiver {
    private static final int MAX_IGNORE_BYTES = 1 << 20;

    /** Called for each entry of the tree, a folder before what it holds. */
    private interface Visitor {
        void visit(TreeWalk entry) throws IOException;
    }

    private final Repository repository;
    private final ObjectId commit;

    TreeArchiver(Repository repository, ObjectId commit) {
        this.repository = repository;
        this.commit = commit;
    }

    void write(String specIgnore, ArchiveWriter archive) throws IOException {
        IgnoreRules rules = new IgnoreRules(ignoreFiles(), specIgnore);
        walk(entry -> {
            String path = entry.getPathString();
            if (entry.isSubtree() && !rules.excludes(path, true)) {
                archive.folder(path);
            } else if (isFile(entry) && !rules.excludes(path, false)) {
                ObjectLoader blob = entry.getObjectReader().open(entry.getObjectId(0), Constants.OBJ_BLOB);
                try (InputStream content = blob.openStream()) {
                    archive.file(path, FileMode.EXECUTABLE_FILE.equals(entry.getRawMode(0)), blob.getSize(), content);
                }
            }
        });
    }

    private Map<String, String> ignoreFiles() throws IOException {
        Map<String, String> files = new HashMap<>();
        walk(entry -> {
            if (isFile(entry) && entry.getNameString().equals(IgnoreRules.FILE_NAME)) {
                String path = entry.getPathString();
                byte[] text = entry.getObjectReader().open(entry.getObjectId(0)).getCachedBytes(MAX_IGNORE_BYTES);
                files.put(path.substring(0, path.length() - IgnoreRules.FILE_NAME.length()), YamlReader.decode(text));
            }
        });
        return files;
    }

    private void walk(Visitor visitor) throws IOException {
        try (ObjectReader reader = repository.newObjectReader();
                RevWalk commits = new RevWalk(reader);
                TreeWalk entry = new TreeWalk(reader)) {
            entry.addTree(commits.parseCommit(commit).getTree());
            // Trees can share subtrees, so a small repository can name billions of files.
            for (int seen = 0; entry.next(); seen++) {
                String name = entry.getNameString();
                if (seen > 5 * Artifact.MAX_FILES) {
                    throw new IOException(
                            "the repository has more than the limit of " + 5 * Artifact.MAX_FILES + " files");
                }
                if (name.equals(".") || name.equals("..") || name.contains("/")) {
                    throw new IOException("the repository holds the unsafe path " + entry.getPathString());
                }
                visitor.visit(entry);
                if (entry.isSubtree()) {
                    entry.enterSubtree();
                }
            }
        }
    }

    private static boolean isFile(TreeWalk entry) {
        return (entry.getRawMode(0) & FileMode.TYPE_MASK) == FileMode.TYPE_FILE;
    }
}
