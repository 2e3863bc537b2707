package io.millrace.sourcewatcher.git;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/** What the Git trees of one checkout hold. The next checkout reads only those that are new. */
final class TreeCache {
    /** How many entries are remembered, of one checkout and of all together. */
    static final int MAX_ENTRIES = 100_000;

    /** A file, folder, link or submodule. Only a file has a size. */
    record TreeEntry(String name, int mode, String id, long size) {
        boolean is(int type) {
            return (mode & FileMode.TYPE_MASK) == type;
        }
    }

    private final Map<String, List<TreeEntry>> former;
    private final Map<String, List<TreeEntry>> read = new HashMap<>();
    private final Map<String, Long> formerSizes = new HashMap<>();
    private int entries;

    TreeCache(Map<String, List<TreeEntry>> former) {
        this.former = former;
    }

    List<TreeEntry> of(String tree, ObjectReader reader) throws IOException {
        List<TreeEntry> listing = read.getOrDefault(tree, former.get(tree));
        if (listing == null) {
            listing = list(tree, reader);
        }
        if (entries + listing.size() < MAX_ENTRIES && read.put(tree, listing) == null) {
            entries += listing.size() + 1;
        }
        return listing;
    }

    /** For the next checkout of the same source. */
    Map<String, List<TreeEntry>> read() {
        return read;
    }

    private List<TreeEntry> list(String tree, ObjectReader reader) throws IOException {
        List<TreeEntry> listing = new ArrayList<>();
        for (CanonicalTreeParser entry = new CanonicalTreeParser(null, reader, ObjectId.fromString(tree));
                !entry.eof();
                entry.next(1)) {
            ObjectId id = entry.getEntryObjectId();
            boolean file = (entry.getEntryRawMode() & FileMode.TYPE_MASK) == FileMode.TYPE_FILE;
            listing.add(new TreeEntry(
                    entry.getEntryPathString(), entry.getEntryRawMode(), id.name(), file ? sizeOf(id, reader) : 0));
        }
        return List.copyOf(listing);
    }

    /** Most files of a tree that has changed are as they were, and JGit may list all the packs to find each. */
    private long sizeOf(ObjectId blob, ObjectReader reader) throws IOException {
        if (formerSizes.isEmpty()) {
            for (List<TreeEntry> listing : former.values()) {
                for (TreeEntry entry : listing) {
                    if (entry.is(FileMode.TYPE_FILE)) {
                        formerSizes.put(entry.id(), entry.size());
                    }
                }
            }
        }
        Long known = formerSizes.get(blob.name());
        return known == null ? reader.getObjectSize(blob, Constants.OBJ_BLOB) : known;
    }
}
