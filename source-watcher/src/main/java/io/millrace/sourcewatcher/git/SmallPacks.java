package io.millrace.sourcewatcher.git;

import io.millrace.platform.files.Folders;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.internal.storage.file.Pack;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.RevObject;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.storage.pack.PackConfig;

/** Joins a repository's small packs. Each fetch adds one, and each is opened to find an object. */
final class SmallPacks {
    /** With this many packs, it is time. */
    static final int MANY = 12;

    private SmallPacks() {}

    /** The repository must not be open. */
    static void join(Path gitDir) throws IOException {
        Path folder = gitDir.resolve("objects/pack");
        if (Folders.list(folder).stream()
                        .filter(file -> file.toString().endsWith(".pack"))
                        .count()
                < MANY) {
            return;
        }
        Set<String> replaced = new HashSet<>();
        try (FileRepository repository = new FileRepository(
                new FileRepositoryBuilder().setGitDir(gitDir.toFile()).setBare().setup())) {
            List<Pack> small = smallOf(repository.getObjectDatabase().getPacks());
            small.forEach(pack -> replaced.add("pack-" + pack.getPackName()));
            replaced.remove(write(repository, small, folder));
        }
        for (Path file : Folders.list(folder)) {
            if (replaced.contains(String.valueOf(file.getFileName()).replaceFirst("\\..*", ""))) {
                Files.delete(file);
            }
        }
    }

    /** At least half. One that is larger than all below it together stays, so that an object is seldom copied. */
    private static List<Pack> smallOf(Collection<Pack> all) {
        List<Pack> packs = all.stream()
                .sorted(Comparator.comparingLong(pack -> pack.getPackFile().length()))
                .toList();
        int count = 0;
        long below = 0;
        for (int i = 0; i < packs.size(); i++) {
            long size = packs.get(i).getPackFile().length();
            count = i < packs.size() / 2 || size <= below ? i + 1 : count;
            below += size;
        }
        return packs.subList(0, count);
    }

    /** Returns the new pack's name. It counts once its index is there. */
    private static String write(Repository repository, List<Pack> packs, Path folder) throws IOException {
        PackConfig config = new PackConfig();
        config.setDeltaCompress(false);
        try (ObjectReader reader = repository.newObjectReader();
                RevWalk walk = new RevWalk(reader);
                PackWriter writer = new PackWriter(config, reader)) {
            Set<RevObject> objects = new LinkedHashSet<>();
            for (Pack pack : packs) {
                for (PackIndex.MutableEntry entry : pack) {
                    ObjectId id = entry.toObjectId();
                    objects.add(walk.lookupAny(id, reader.open(id).getType()));
                }
            }
            writer.preparePack(objects.iterator());
            String name = "pack-" + writer.computeName().name();
            Path pack = folder.resolve("partial-pack");
            Path index = folder.resolve("partial-index");
            try (OutputStream packed = new BufferedOutputStream(Files.newOutputStream(pack));
                    OutputStream indexed = Files.newOutputStream(index)) {
                writer.writePack(NullProgressMonitor.INSTANCE, NullProgressMonitor.INSTANCE, packed);
                writer.writeIndex(indexed);
            }
            Files.move(pack, folder.resolve(name + ".pack"), StandardCopyOption.ATOMIC_MOVE);
            Files.move(index, folder.resolve(name + ".idx"), StandardCopyOption.ATOMIC_MOVE);
            return name;
        }
    }
}
