package io.millrace.sourcewatcher.generator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.re2j.Pattern;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.MadeFrom;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.HeapBudget;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.platform.yaml.YamlWriter;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import io.millrace.sourcewatcher.store.IgnoreRules;
import io.millrace.sourcewatcher.store.Limits;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.zip.Adler32;
import java.util.zip.CheckedInputStream;
import tools.jackson.databind.node.ObjectNode;

/** The files of one generated artifact, put together by its copies in their order. */
public final class Assembly {
    private static final int MAX_MOVES = 50;

    /** Opens a tar.gz. */
    public interface Unpacker {
        FileTree unpack(Blob archive) throws IOException;
    }

    private final FileTree files = new FileTree();
    private final Map<String, Set<MadeFrom.Move>> moves = new LinkedHashMap<>();
    private final Unpacker unpacker;
    private final String fluxName;

    /** {@code sources} holds the files of each alias. */
    public Assembly(ArtifactGenerator.Output output, Map<String, FileTree> sources, Unpacker unpacker)
            throws IOException {
        this.unpacker = unpacker;
        for (ArtifactGenerator.Copy copy : output.copy()) {
            try {
                new Copier(copy, requireNonNull(sources.get(Outputs.alias(copy.from())))).run();
            } catch (IOException e) {
                throw new IOException(
                        "failed to apply copy operation from '" + copy.from() + "' to '" + copy.to() + "'", e);
            }
        }
        Limits.requireRoom(files.bytes(), files.paths().size());
        fluxName = checksum(output.name()) + ".tar.gz";
        files.exclude(IgnoreRules.withDefaults(Map.of(), ""));
    }

    public FileTree files() {
        return files;
    }

    /** What an alias has given. */
    List<MadeFrom.Move> movesOf(String alias) {
        return List.copyOf(moves.getOrDefault(alias, Set.of()));
    }

    /** What Flux would call the archive of these files. */
    String fluxName() {
        return fluxName;
    }

    /** Changes with any file's name, mode or content, and with any folder's name. */
    String digest() throws IOException {
        StringBuilder list = new StringBuilder();
        for (String path : files.paths()) {
            Optional<Blob> file = files.file(path);
            list.append(path)
                    .append('\0')
                    .append(
                            file.isPresent()
                                    ? file.get().executable() + file.get().digest("sha256")
                                    : "")
                    .append('\0');
        }
        return Digests.of(list.toString());
    }

    private long checksum(String artifact) throws IOException {
        Adler32 all = new Adler32();
        for (String path :
                files.paths().stream().filter(name -> !name.endsWith("/")).toList()) {
            try (CheckedInputStream in =
                    new CheckedInputStream(files.file(path).orElseThrow().open(), new Adler32())) {
                in.transferTo(OutputStream.nullOutputStream());
                all.update((Long.toHexString(in.getChecksum().getValue()) + "  " + artifact + "/" + path + "\n")
                        .getBytes(UTF_8));
            }
        }
        return all.getValue();
    }

    /** One copy. Paths have no slash at either end. */
    private final class Copier {
        private final ArtifactGenerator.Copy copy;
        private final FileTree source;
        private final String from;
        private final String to;
        private final boolean extracts;
        private final List<Pattern> byPath = new ArrayList<>();
        private final List<Pattern> byName = new ArrayList<>();

        Copier(ArtifactGenerator.Copy copy, FileTree source) throws IOException {
            this.copy = copy;
            this.source = source;
            this.from = FileTree.normal(copy.from().substring(copy.from().indexOf('/')));
            this.to = FileTree.normal(copy.to().substring("@artifact".length()));
            this.extracts = "Extract".equals(copy.strategy());
            for (String pattern : copy.exclude()) {
                (pattern.contains("/") ? byPath : byName).add(Glob.compile(pattern, true));
            }
        }

        void run() throws IOException {
            String name = from.substring(from.lastIndexOf('/') + 1);
            if (Glob.isOne(from)) {
                copyMatches();
            } else if (source.file(from).isPresent()) {
                if (extracts && !isTarball(from)) {
                    throw new IOException(
                            "extract strategy requires tarball file (.tar.gz or .tgz), got '" + from + "'");
                }
                if (!isExcluded(from, "")) {
                    take(
                            from,
                            !extracts && (copy.to().endsWith("/") || files.hasFolder(to)) ? to + "/" + name : to,
                            "");
                }
                note(from, !extracts && files.hasFolder(to) ? to + "/" + name : to);
            } else if (!source.hasFolder(from)) {
                throw new IOException("source '" + from + "' does not exist");
            } else if (extracts) {
                throw new IOException("extract strategy is not supported for directories, got '" + from + "'");
            } else {
                take(from, to + "/" + name, from);
                note(from, to + "/" + name);
            }
        }

        private void copyMatches() throws IOException {
            String root = Glob.root(from);
            Pattern pattern = Glob.compile(from, extracts);
            List<String> matches = below(root).stream().filter(pattern::matches).toList();
            List<String> kept =
                    matches.stream().filter(match -> !isExcluded(match, root)).toList();
            if (kept.isEmpty()) {
                throw new IOException(
                        matches.isEmpty()
                                ? "no files match pattern '" + from + "'"
                                : "all files matching pattern '" + from + "' were excluded");
            }
            // Only a folder's own name is dropped from the paths of its content.
            String dropped = from.equals(root + "/**") ? root : "";
            for (String match : kept) {
                if (!extracts || isTarball(match)) {
                    take(match, extracts ? to : to + "/" + match.substring(dropped.length()), root);
                }
            }
            note(root, dropped.isEmpty() && !extracts ? to + "/" + root : to);
        }

        /** As in Flux, only a file that is itself named or matched is merged, and none inside a folder. */
        private void take(String path, String target, String base) throws IOException {
            Blob file = source.file(path).orElse(null);
            if (file == null) {
                copyFolder(path, target, base);
            } else if (extracts) {
                files.putAll(target, unpacker.unpack(file));
            } else if ("Merge".equals(copy.strategy()) && files.file(target).isPresent()) {
                files.put(target, merged(files.file(target).get(), FileTree.normal(target), file, path));
            } else {
                files.put(target, file);
            }
        }

        private void copyFolder(String folder, String target, String base) throws IOException {
            files.putFolder(target);
            String skipped = "\0";
            for (String path : below(folder)) {
                Optional<Blob> file = source.file(path);
                if (path.startsWith(skipped)) {
                    continue;
                }
                if (isExcluded(path, base)) {
                    skipped = path + "/";
                } else if (file.isPresent()) {
                    files.put(target + "/" + path.substring(folder.length()), file.get());
                } else {
                    files.putFolder(target + "/" + path.substring(folder.length()));
                }
            }
        }

        private List<String> below(String folder) throws IOException {
            return source.folder(folder).stream()
                    .flatMap(inside -> inside.paths().stream())
                    .map(path -> (folder.isEmpty() ? "" : folder + "/")
                            + (path.endsWith("/") ? path.substring(0, path.length() - 1) : path))
                    .toList();
        }

        /** A pattern with a slash counts from the source's root, and from {@code base}. */
        private boolean isExcluded(String path, String base) {
            String relative =
                    base.isEmpty() || path.length() <= base.length() ? path : path.substring(base.length() + 1);
            return byName.stream().anyMatch(pattern -> pattern.matches(path.substring(path.lastIndexOf('/') + 1)))
                    || byPath.stream().anyMatch(pattern -> pattern.matches(path) || pattern.matches(relative));
        }

        private void note(String path, String target) throws IOException {
            Set<MadeFrom.Move> known =
                    moves.computeIfAbsent(Outputs.alias(copy.from()), alias -> new LinkedHashSet<>());
            if (known.size() < MAX_MOVES) {
                known.add(new MadeFrom.Move(path, FileTree.normal(target)));
            }
        }
    }

    private static boolean isTarball(String path) {
        return path.matches("(?is).*\\.(tgz|tar\\.gz)");
    }

    private static Blob merged(Blob base, String basePath, Blob overlay, String overlayPath) throws IOException {
        ObjectNode values = Json.object();
        ParseLimit limit = new ParseLimit();
        mergeInto(values, base, basePath, limit);
        mergeInto(values, overlay, overlayPath, limit);
        return Blob.of(YamlWriter.write(values));
    }

    private static void mergeInto(ObjectNode values, Blob file, String path, ParseLimit limit) throws IOException {
        try {
            HeapBudget.draw(Math.min(file.size(), YamlReader.MAX_BYTES));
            for (YamlDocument document : YamlReader.read(file.bytes(path, YamlReader.MAX_BYTES), path, limit)) {
                if (!document.content().isObject()) {
                    throw new IOException(path + ": line " + document.line() + ": only a mapping can be merged");
                }
                Json.merge(values, document.content());
            }
        } catch (YamlException e) {
            throw new IOException(e.getMessage());
        }
    }
}
