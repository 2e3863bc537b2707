package io.millrace.cli.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.platform.resource.ApplyOrder;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.node.ObjectNode;

/** The objects that run the four services in a cluster. */
final class InstallManifests {
    static final List<String> SERVICES = List.of("source-watcher", "reconciler", "health-checker", "notifier");

    private InstallManifests() {}

    /**
     * The objects, from their templates.
     *
     * @param images the images' name up to the service's, and then their tag
     * @param environment the variables of every service
     */
    static List<ObjectNode> all(
            String namespace, String images, String tag, int replicas, Map<String, String> environment)
            throws IOException {
        List<ObjectNode> objects = new ArrayList<>(read("shared.yaml", namespace, ""));
        // Units that name no service account act as the reconciler, so it must be able to do all that they may ask.
        boolean fenced = environment.containsKey("MILLRACE_DEFAULT_SERVICE_ACCOUNT");
        objects.removeIf(object -> fenced && ObjectId.of(object).name().equals("millrace-reconciler-admin"));
        for (String service : SERVICES) {
            for (ObjectNode object : read("service.yaml", namespace, service)) {
                if (object.at("/spec/template/spec/containers/0") instanceof ObjectNode container) {
                    object.withObjectProperty("spec").put("replicas", replicas);
                    container.put("image", images + service + ":" + tag);
                    new TreeMap<>(environment)
                            .forEach((name, value) -> container
                                    .withArrayProperty("env")
                                    .addObject()
                                    .put("name", name)
                                    .put("value", value));
                    if (service.equals("reconciler")) {
                        container
                                .withArrayProperty("env")
                                .addObject()
                                .put("name", "MILLRACE_DIGEST_KEY")
                                .withObject("/valueFrom/secretKeyRef")
                                .put("name", "millrace-digest-key")
                                .put("key", "key")
                                .put("optional", true);
                    }
                }
                objects.add(object);
            }
        }
        objects.sort(Comparator.comparing(ObjectId::of, ApplyOrder.IDS));
        return objects;
    }

    private static List<ObjectNode> read(String name, String namespace, String service) throws IOException {
        try (InputStream in =
                requireNonNull(InstallManifests.class.getResourceAsStream("/io/millrace/install/" + name), name)) {
            String text = new String(in.readAllBytes(), UTF_8)
                    .replace("NAMESPACE", Json.write(namespace))
                    .replace("SERVICE", service);
            return YamlReader.read(text.getBytes(UTF_8), name).stream()
                    .map(document -> (ObjectNode) document.content())
                    .toList();
        } catch (YamlException e) {
            throw new IllegalStateException("the build left a broken " + name, e);
        }
    }
}
