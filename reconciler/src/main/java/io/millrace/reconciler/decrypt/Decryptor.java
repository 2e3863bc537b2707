package io.millrace.reconciler.decrypt;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.tool.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Decrypts with the real sops and one unit's keys. As in Flux, the MAC is not checked, since a build changes metadata. */
public final class Decryptor {
    private static final int MAX_BYTES = 5 << 20;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final int NO_KEY_FITS = 128;
    private static final int BAD_VALUE = 25;

    private final Optional<Tool> sops;
    private final Path scratch;
    private final Keys keys;
    private final Mask mask;
    private final ParseLimit limit = new ParseLimit();

    public Decryptor(Optional<Tool> sops, Path scratch, Keys keys, Mask mask) {
        this.sops = sops;
        this.scratch = scratch;
        this.keys = keys;
        this.mask = mask;
    }

    /** Decrypts a patch or a generator's input. */
    public byte[] file(String name, String text, Format format) throws RunFailure, IOException, InterruptedException {
        byte[] plain = run(name, text, format, format);
        if (format == Format.YAML || format == Format.JSON) {
            try {
                List<YamlDocument> before = YamlReader.read(text.getBytes(UTF_8), name);
                List<YamlDocument> after = YamlReader.read(plain, name);
                for (int i = 0; i < Math.min(before.size(), after.size()); i++) {
                    learn(
                            before.get(i).content(),
                            after.get(i).content(),
                            ObjectId.of(after.get(i).content()));
                }
            } catch (YamlException e) {
                throw RunFailure.build(Texts.describe(e));
            }
        }
        return plain;
    }

    /** Decrypts an object, or the values of a Secret that are SOPS files. Any other object is returned as it is. */
    public ObjectNode object(ObjectNode object) throws RunFailure, IOException, InterruptedException {
        ObjectId id = ObjectId.of(object);
        if (Controls.staysEncrypted(object)) {
            return object;
        }
        if (object.path("sops").has("mac")) {
            ObjectNode plain = (ObjectNode) parse(id, run(id.toString(), object.toString(), Format.JSON, Format.JSON));
            learn(object, plain, ObjectId.of(plain));
            return plain;
        }
        if (Mask.isSecret(id) && object.path("data") instanceof ObjectNode data) {
            for (String key : List.copyOf(data.propertyNames())) {
                String text = decoded(data.path(key).asString(""));
                Optional<Format> format = Format.ofContent(text, Format.ofName(key));
                if (format.isPresent()) {
                    data.put(
                            key,
                            Base64.getEncoder()
                                    .encodeToString(run(id + ", key " + key, text, format.get(), Format.ofName(key))));
                }
            }
        }
        return object;
    }

    private static JsonNode parse(ObjectId id, byte[] plain) throws RunFailure {
        try {
            return Json.parseBounded(new String(plain, UTF_8));
        } catch (ParseLimit.Exceeded e) {
            throw RunFailure.build("decryption failed for '" + id + "': " + Texts.describe(e));
        }
    }

    private void learn(JsonNode encrypted, JsonNode plain, ObjectId id) {
        if (encrypted.isString() && encrypted.asString().startsWith("ENC[")) {
            mask.addWithin(id, Json.text(plain, ""));
        }
        encrypted.properties().forEach(field -> learn(field.getValue(), plain.path(field.getKey()), id));
        for (int i = 0; encrypted.isArray() && i < encrypted.size(); i++) {
            learn(encrypted.path(i), plain.path(i), id);
        }
    }

    private byte[] run(String name, String text, Format in, Format out)
            throws RunFailure, IOException, InterruptedException {
        String failed = "decryption failed for '" + name + "': ";
        if (text.length() > MAX_BYTES) {
            throw RunFailure.build(failed + "it is larger than the limit of " + (MAX_BYTES >> 20) + " MiB");
        }
        try {
            byte[] plain = decrypt(failed, text, in, out);
            limit.add(ParseLimit.ofText(plain.length));
            return plain;
        } catch (ParseLimit.Exceeded | Tool.Ended e) {
            throw RunFailure.build(failed + Texts.describe(e));
        }
    }

    private byte[] decrypt(String failed, String text, Format in, Format out)
            throws RunFailure, IOException, InterruptedException {
        Recipients recipients = new Recipients();
        String stripped = recipients
                .strip(text.replace("\r\n", "\n"), in)
                .orElseThrow(() -> RunFailure.build(failed + "it is not a SOPS file in the format " + in.word()));
        String others = "Millrace does not implement the key service " + String.join(", ", recipients.services())
                + "; encrypt it for an age or OpenPGP key too";
        if (!recipients.anyLocal() && !recipients.services().isEmpty()) {
            throw new RunFailure(Conditions.UNSUPPORTED, failed + others, Result.Retry.NEVER);
        }
        Tool tool = sops.orElseThrow(() -> RunFailure.build(
                failed + "the program sops was not found; put it on the reconciler's PATH or set --sops"));
        Path folder = Files.createTempDirectory(scratch, "sops");
        try {
            Files.writeString(folder.resolve("input"), stripped);
            Tool.Result result = tool.with(keys.writeTo(folder))
                    .run(
                            List.of(
                                    "--config",
                                    "/dev/null",
                                    "--decrypt",
                                    "--ignore-mac",
                                    "--input-type",
                                    in.word(),
                                    "--output-type",
                                    out.word(),
                                    "input"),
                            folder,
                            TIMEOUT,
                            4 * MAX_BYTES);
            // What sops says can quote a value, so only its exit code is used.
            return switch (result.exitCode()) {
                case 0 -> result.output();
                case NO_KEY_FITS ->
                    throw RunFailure.build(failed + "cannot get sops data key: " + keys.origin()
                            + " holds no *.agekey or *.asc key that it was encrypted for"
                            + (recipients.services().isEmpty() ? "" : ". " + others));
                case BAD_VALUE ->
                    throw RunFailure.build(
                            failed
                                    + "a value that should be encrypted is not, or has moved; was the file edited or patched after it was encrypted?");
                default ->
                    throw RunFailure.build(failed + "sops cannot turn it from " + in.word() + " into " + out.word()
                            + " (exit code " + result.exitCode() + ")");
            };
        } finally {
            Folders.delete(folder);
        }
    }

    private static String decoded(String base64) {
        try {
            return YamlReader.decode(Base64.getMimeDecoder().decode(base64));
        } catch (IllegalArgumentException e) {
            return "";
        }
    }
}
