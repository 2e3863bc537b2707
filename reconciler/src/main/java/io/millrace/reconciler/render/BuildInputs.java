package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.HeapBudget;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.cause.FileSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.PublicTexts;
import io.millrace.reconciler.decrypt.Decryptor;
import io.millrace.reconciler.decrypt.Format;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The files of one build. Reading them also finds their faults. */
final class BuildInputs {
    private static final Pattern UNKNOWN_FIELD = Pattern.compile("unknown field \"([^\"]*)\"");

    private static final String SCHEMA_MARK = "$ref";

    private final Roots roots;
    private final FileSet read;
    private final Mask mask;
    private final Map<Path, Format> encrypted = new HashMap<>();
    private final Set<Path> generatorInputs = new HashSet<>();
    private final SecretScan secrets;
    private final ParseLimit limit = new ParseLimit();
    private final Map<Path, ObjectNode> kustomizations = new HashMap<>();
    private final Map<Path, String> recoded = new HashMap<>();
    private final Map<Path, List<YamlDocument>> manifests = new HashMap<>();
    private final Set<Path> files = new HashSet<>();
    private final List<String> faults = new ArrayList<>();
    private final Map<ObjectId, String> places = new HashMap<>();
    private final List<String> repeats = new ArrayList<>();
    private Optional<String> unsure = Optional.empty();
    private boolean namesSchema;

    BuildInputs(Path artifact, FileSet read, Mask mask) {
        this.read = read;
        this.roots = new Roots(artifact);
        this.mask = mask;
        this.secrets = new SecretScan(mask, this::neighbour, roots::name, limit);
    }

    Roots roots() {
        return roots;
    }

    FileSet read() {
        return read;
    }

    String name(Path path) {
        return roots.name(path);
    }

    ObjectNode readKustomization(Path file) throws RunFailure, IOException {
        JsonNode content;
        try {
            content = YamlReader.read(bytesOf(file), name(file), limit).stream()
                    .findFirst()
                    .map(YamlDocument::content)
                    .orElse(Json.object());
        } catch (YamlException e) {
            throw RunFailure.build(Texts.describe(e));
        }
        if (!(content instanceof ObjectNode kustomization)) {
            throw RunFailure.build(name(file) + ": a kustomization must be a mapping");
        }
        return kustomization;
    }

    void addKustomization(Path file, ObjectNode kustomization) throws RunFailure, IOException {
        secrets.kustomization(file, kustomization);
        namesSchema |= kustomization.toString().contains(SCHEMA_MARK);
        kustomizations.put(file, kustomization);
    }

    /** Notes a file that is decrypted before the build, if it is a SOPS file and the unit has keys. */
    void mayBeEncrypted(Path file, Format format) throws RunFailure, IOException {
        if (format.marks(YamlReader.decode(bytesOf(file)))) {
            encrypted.putIfAbsent(file, format);
        }
    }

    /** Adds a file of YAML or JSON. Each document of a {@code manifest} must be a Kubernetes object. */
    void addYaml(Path file, boolean manifest) throws RunFailure, IOException {
        if (!files.add(file)) {
            return;
        }
        byte[] bytes = bytesOf(file);
        try {
            List<YamlDocument> documents = YamlReader.readAndJudge(bytes, name(file), limit);
            if (manifest) {
                manifests.put(file, documents);
            }
            for (YamlDocument document : documents) {
                secrets.document(file, document.content());
                if (document.repeatedKeyLine() > 0) {
                    faults.add(name(file) + ": line " + document.repeatedKeyLine() + ": a key is repeated");
                }
                if (manifest) {
                    read.describes(name(file), ObjectId.of(document.content()));
                    addManifest(document.content(), name(file) + ": line " + document.line());
                }
            }
        } catch (YamlException e) {
            if (e.decisive()) {
                throw RunFailure.build(Texts.describe(e));
            }
            faults.add(Texts.describe(e));
        }
        String text = YamlReader.decode(bytes);
        namesSchema |= text.contains(SCHEMA_MARK);
        // In UTF-16, or with a lone CR before a separator, kustomize would read only the first document.
        if ((bytes.length > 0 && bytes[0] < 0) || text.contains("\r")) {
            recoded.put(file, text.replace("\r\n", "\n").replace('\r', '\n'));
        }
    }

    private void addManifest(JsonNode object, String place) {
        Output.lack(object).ifPresent(lack -> faults.add(place + ": " + lack));
        ObjectId id = ObjectId.of(object);
        String first = places.putIfAbsent(id, place);
        if (first != null && !id.name().isEmpty()) {
            repeats.add(place + ": " + id + " is also in " + first);
        }
    }

    /** Adds a generator's input, whose bytes are kept as they are. */
    void addData(Path file, boolean secret) throws RunFailure, IOException {
        byte[] bytes = bytesOf(file);
        if (files.add(file)) {
            // The mask keeps each line of a secret one.
            long lines = secret
                    ? IntStream.range(0, bytes.length)
                            .filter(at -> bytes[at] == '\n')
                            .count()
                    : 0;
            count(file, ParseLimit.ofText(bytes.length) + lines * ParseLimit.COLLECTION_BYTES);
        }
        if (secret) {
            generatorInputs.add(file);
            secrets.generatorInput(new String(bytes, UTF_8));
        }
    }

    private void count(Path file, long bytes) throws RunFailure {
        try {
            limit.add(bytes);
        } catch (ParseLimit.Exceeded e) {
            throw RunFailure.build(name(file) + ": " + Texts.describe(e));
        }
    }

    /** The size of the files that the walk has found. */
    long size() throws IOException {
        long size = 0;
        for (Path file : files) {
            size += Files.size(file);
        }
        return size;
    }

    /** Notes a field whose files the walk cannot know, which makes the whole artifact the input. */
    void becomeUnsure(String where) {
        unsure = unsure.or(() -> Optional.of(where));
        read.open();
    }

    Optional<String> unsure() {
        return unsure;
    }

    /** Whether a comment may give a field a type from kustomize's schema. */
    boolean namesSchema() {
        return namesSchema;
    }

    /** The likely cause if kustomize fails. kustomize has the last word on whether it does. */
    Optional<String> firstFault() {
        return faults.stream().findFirst();
    }

    /** kustomize's complaint with the file that it is about, where the inputs show which that is. */
    Optional<String> explain(String said) {
        Matcher field = UNKNOWN_FIELD.matcher(said);
        if (field.find()) {
            return kustomizations.entrySet().stream()
                    .filter(entry -> entry.getValue().findValue(field.group(1)) != null)
                    .map(entry -> name(entry.getKey()) + ": " + field.group())
                    .sorted()
                    .findFirst();
        }
        return firstFault()
                .or(() -> repeats.stream()
                        .filter(unused -> said.contains("already registered id"))
                        .findFirst());
    }

    /** The inputs' paths in the artifact; empty if there may be others. */
    Optional<List<String>> paths() throws IOException {
        return unsure.isPresent() || roots.hasRemote()
                ? Optional.empty()
                : Optional.of(all().stream().map(this::name).toList());
    }

    Map<Path, ObjectNode> kustomizations() {
        return kustomizations;
    }

    /** The documents of each file of manifests that can be read. */
    Map<Path, List<YamlDocument>> manifests() {
        return manifests;
    }

    boolean hasEncryptedFiles() {
        return !encrypted.isEmpty();
    }

    /** What stands in the files, where an encrypted value is of no use. {@code except} is what the spec has added to them. */
    PublicTexts plainTexts(Set<String> except) throws RunFailure, IOException {
        PublicTexts texts = new PublicTexts();
        kustomizations.values().forEach(kustomization -> texts.addWritten(kustomization, except));
        for (Path file : files) {
            if (!generatorInputs.contains(file)) {
                texts.addWritten(Json.tree(YamlReader.decode(bytesOf(file))), Set.of());
            }
        }
        return texts;
    }

    /** Changes with the name or the content of any input. */
    String digest() throws IOException {
        StringBuilder list = new StringBuilder();
        for (Path file : all()) {
            ObjectNode kustomization = kustomizations.get(file);
            list.append(roots.place(file))
                    .append('\0')
                    .append(kustomization == null ? Digests.of(file) : kustomization.toString())
                    .append('\0');
        }
        return Digests.of(list.toString());
    }

    void copyTo(Path folder, Optional<Decryptor> decryptor) throws RunFailure, IOException, InterruptedException {
        for (Path file : all()) {
            Path copy = folder.resolve(roots.place(file));
            Files.createDirectories(requireNonNull(copy.getParent()));
            ObjectNode kustomization = kustomizations.get(file);
            String text = kustomization == null ? recoded.get(file) : write(kustomization);
            Format format = encrypted.get(file);
            if (format != null && decryptor.isPresent()) {
                byte[] plain = decryptor.get().file(name(file), YamlReader.decode(bytesOf(file)), format);
                if (generatorInputs.contains(file)) {
                    mask.addAssignments(new String(plain, UTF_8));
                }
                Files.write(
                        Files.createFile(
                                copy,
                                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))),
                        plain);
            } else if (text == null) {
                Files.copy(file, copy);
            } else {
                Files.writeString(copy, text);
            }
        }
    }

    private Set<Path> all() throws IOException {
        Set<Path> all = new TreeSet<>(files);
        all.addAll(kustomizations.keySet());
        if (unsure.isPresent()) {
            all.addAll(roots.allFiles());
        }
        return all;
    }

    /** Written from what the walk read, so that kustomize cannot find in it a path that the walk did not. */
    private static String write(ObjectNode kustomization) {
        return Json.write(kustomization);
    }

    private Optional<String> neighbour(Path from, String reference) throws RunFailure, IOException {
        boolean found = reference.indexOf('\0') < 0
                && roots.contains(from, reference)
                && Files.isRegularFile(from.resolveSibling(reference));
        return found ? Optional.of(YamlReader.decode(bytesOf(from.resolveSibling(reference)))) : Optional.empty();
    }

    private byte[] bytesOf(Path file) throws RunFailure, IOException {
        read.addFile(name(file));
        if (Files.isDirectory(file)) {
            throw RunFailure.build(name(file) + " is a folder, and a file is needed");
        }
        if (Files.size(file) > YamlReader.MAX_BYTES) {
            throw RunFailure.build(
                    name(file) + ": it is larger than the limit of " + (YamlReader.MAX_BYTES >> 20) + " MiB");
        }
        // The share stays this large, and whoever keeps anything of the file counts that.
        long passing = ParseLimit.ofText(Files.size(file));
        HeapBudget.draw(passing);
        HeapBudget.draw(-passing);
        return Files.readAllBytes(file);
    }
}
