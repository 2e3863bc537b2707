package io.millrace.cli.flux;

import io.millrace.platform.files.Folders;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * The YAML documents in a folder, less those in hidden folders.
 *
 * @param unread says of each file that mentions Flux and cannot be read why not
 */
public record Repository(Path root, List<Document> documents, List<String> unread) {
    /** {@code file} is relative to the root. */
    public record Document(String file, ObjectNode content) {}

    public static Repository read(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            throw new Refusal(folder + " is not a folder");
        }
        Repository repository = new Repository(folder.toRealPath(), new ArrayList<>(), new ArrayList<>());
        repository.add(repository.root);
        return repository;
    }

    private void add(Path folder) throws IOException {
        for (Path entry : Folders.list(folder)) {
            String name = String.valueOf(entry.getFileName());
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS) && !name.startsWith(".")) {
                add(entry);
            } else if (name.matches("(?s).*\\.ya?ml|Kustomization")
                    && Files.isRegularFile(entry, LinkOption.NOFOLLOW_LINKS)) {
                addFile(entry, root.relativize(entry).toString());
            }
        }
    }

    private void addFile(Path file, String name) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(YamlReader.MAX_BYTES + 1);
        }
        try {
            for (YamlDocument document : YamlReader.read(bytes, name)) {
                if (document.content() instanceof ObjectNode object) {
                    documents.add(new Document(name, object));
                }
            }
        } catch (YamlException e) {
            if (YamlReader.decode(bytes)
                    .matches("(?s).*(\\.fluxcd\\.io/|fluxcd\\.controlplane\\.io/|gotk-components).*")) {
                unread.add(Texts.describe(e));
            }
        }
    }
}
