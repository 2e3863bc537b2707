package io.millrace.reconciler.helm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.UnitClient;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Helm with no process. It makes helm's requests in helm's order, each under the guard that {@link HelmProcess} puts on
 * them. A template may use {@code .Values.a.b} and no other action, and hooks are not run.
 */
public final class MemoryHelm implements HelmClient {
    private static final Pattern VALUE = Pattern.compile("\\{\\{ *\\.Values([\\w.]+) *}}");

    private final UnitClient client;
    private final ObjectApi api;
    private final Mask mask;
    private final Clock clock;
    private final ObjectNode loaded = Json.object();
    private Map<String, String> files = Map.of();

    public MemoryHelm(UnitClient client, Mask mask, Clock clock) {
        this.client = client;
        this.api = client.api();
        this.mask = mask;
        this.clock = clock;
    }

    @Override
    public boolean confined() {
        return true;
    }

    @Override
    public void load(Chart chart, DesiredRelease desired) throws RunFailure, IOException {
        files = new TreeMap<>(chart.texts());
        loaded.putObject("chart")
                .putObject("metadata")
                .put("name", desired.chartName())
                .put("version", desired.chartVersion());
        loaded.set("config", desired.values());
    }

    @Override
    public List<ObjectNode> render(Storage storage, Supplier<Arguments> arguments) throws RunFailure {
        return render(loaded.path("config"), mask);
    }

    @Override
    public Optional<List<ObjectNode>> template(Storage storage, String namespace, JsonNode values, boolean upgrade) {
        try {
            return Optional.of(render(values, new Mask()));
        } catch (RunFailure e) {
            return Optional.empty();
        }
    }

    private List<ObjectNode> render(JsonNode values, Mask secrets) throws RunFailure {
        String text = files.entrySet().stream()
                .filter(file -> file.getKey().startsWith("templates/"))
                .map(Map.Entry::getValue)
                .collect(joining("\n---\n"));
        return Manifests.parse(
                VALUE.matcher(text)
                        .replaceAll(use -> Matcher.quoteReplacement(
                                Json.text(values, use.group(1).replace('.', '/'))))
                        .getBytes(UTF_8),
                secrets);
    }

    /** CRDs go among the templates. */
    @Override
    public List<ObjectNode> crds(Storage storage, Chart chart) {
        return List.of();
    }

    @Override
    public List<ObjectNode> kustomize(List<ObjectNode> objects, HelmParts.Kustomize pass) throws RunFailure {
        throw RunFailure.build("spec.postRenderers: they need the program kustomize");
    }

    @Override
    public Arguments releasing(List<ObjectNode> objects, Arguments arguments) {
        loaded.put(
                "manifest",
                objects.stream()
                        .filter(object -> !Manifests.isHook(object))
                        .map(JsonNode::toString)
                        .collect(joining("\n---\n")));
        return arguments;
    }

    @Override
    public Optional<String> run(Storage storage, Command command, Journal journal)
            throws RunFailure, IOException, InterruptedException {
        if (!journal.holds() && command.needsSpec()) {
            return Optional.of("the spec changed before helm could start");
        }
        try {
            new Invocation(storage, command, journal).run();
            return Optional.empty();
        } catch (IOException | NotYetException e) {
            if (e instanceof ApiException refused) {
                client.refused(refused);
            }
            return Optional.of(Texts.describe(e));
        }
    }

    @Override
    public void close() {}

    private final class Invocation {
        private final Storage storage;
        private final List<String> words;
        private final Limits limits;
        private final Journal journal;

        Invocation(Storage storage, Command command, Journal journal) {
            this.storage = storage;
            this.words = command.arguments();
            this.limits = command.limits();
            this.journal = journal;
        }

        void run() throws RunFailure, IOException, InterruptedException {
            Optional<Release> latest = storage.latest();
            switch (words.get(0)) {
                case "install", "upgrade" -> deploy(latest, loaded.deepCopy(), flag("--labels=" + Release.INPUTS));
                case "rollback" -> {
                    Release target = storage.get(Integer.parseInt(words.get(words.size() - 1)));
                    deploy(
                            latest,
                            target.body(),
                            Json.text(target.secret().at("/metadata/labels").path(Release.INPUTS), ""));
                }
                case "uninstall" -> uninstall(latest.orElseThrow(() -> new IOException("release: not found")));
                default -> throw new IOException("helm " + words.get(0) + " needs the program helm");
            }
        }

        private void deploy(Optional<Release> latest, ObjectNode body, String inputs)
                throws RunFailure, IOException, InterruptedException {
            String verb = words.get(0);
            if (verb.equals("install")
                    && latest.filter(last -> !words.contains("--replace")
                                    || !last.status().matches("failed|uninstalled"))
                            .isPresent()) {
                throw new IOException("cannot reuse a name that is still in use");
            } else if (verb.equals("upgrade")
                    && latest.filter(last -> !last.pending()).isEmpty()) {
                throw new IOException("there is no release, or another operation is in progress");
            }
            Optional<Release> deployed = latest.isPresent() && verb.equals("upgrade")
                    ? storage.deployedBefore(latest.get())
                    : Optional.empty();
            Optional<Release> from = verb.equals("install") ? Optional.empty() : deployed.or(() -> latest);
            body.put("name", storage.release())
                    .put("namespace", flag("--namespace"))
                    .put("version", latest.map(Release::version).orElse(0) + 1)
                    .put("apply_method", "ssa");
            body.putObject("info")
                    .put("last_deployed", clock.instant().toString())
                    .put(
                            "first_deployed",
                            from.flatMap(Release::firstDeployed)
                                    .orElse(clock.instant())
                                    .toString());
            ObjectNode secret = secret(body, "pending-" + verb);
            secret.withObject("/metadata/labels").put(Release.INPUTS, inputs);
            journal.renew();
            Release made = new Release(api.create(secret, client.unit().fieldManager()), body);
            try {
                List<ObjectNode> wanted = Manifests.of(made, api, mask);
                for (ObjectNode object : wanted) {
                    journal.renew();
                    if (!limits.spared().contains(api.path(ObjectId.of(object)))) {
                        api.apply(object, client.unit().fieldManager());
                    }
                }
                if (from.isPresent()) {
                    deleteObjects(from.get(), Manifests.ids(wanted));
                }
            } catch (IOException | NotYetException e) {
                mark(made, "failed");
                throw e;
            }
            if (from.isPresent()) {
                mark(from.get(), "superseded");
            }
            mark(made, "deployed");
        }

        private void uninstall(Release release) throws RunFailure, IOException, InterruptedException {
            release.body()
                    .withObjectProperty("info")
                    .put("deleted", clock.instant().toString());
            mark(release, "uninstalling");
            deleteObjects(release, List.of());
            mark(release, "uninstalled");
            for (int version : words.contains("--keep-history") ? Set.<Integer>of() : storage.versions()) {
                delete(ObjectId.of(storage.get(version).secret()));
            }
        }

        private void deleteObjects(Release release, List<ObjectId> kept)
                throws RunFailure, IOException, InterruptedException {
            for (ObjectId id : Manifests.ids(Manifests.of(release, api, mask))) {
                if (!kept.contains(id)
                        && !limits.hidden().contains(api.path(id))
                        && api.get(id).filter(live -> !Manifests.isKept(live)).isPresent()) {
                    delete(id);
                }
            }
        }

        /** helm sends no precondition. */
        private void delete(ObjectId id) throws IOException, InterruptedException {
            journal.renew();
            if (limits.deletable().getOrDefault(api.path(id), () -> true).call()) {
                try {
                    api.delete(blank(id));
                } catch (ApiException e) {
                    if (e.status() != 404) {
                        throw e;
                    }
                }
            }
        }

        private void mark(Release release, String status) throws IOException, InterruptedException {
            journal.renew();
            api.merge(
                    ObjectId.of(release.secret()),
                    secret(release.body(), status),
                    client.unit().fieldManager());
        }

        private ObjectNode secret(ObjectNode body, String status) {
            body.withObjectProperty("info").put("status", status);
            String version = Json.text(body, "/version");
            ObjectNode secret = blank(ObjectId.of(
                            "v1",
                            "Secret",
                            storage.namespace(),
                            "sh.helm.release.v1." + storage.release() + ".v" + version))
                    .put("type", "helm.sh/release.v1");
            secret.withObject("/metadata/labels")
                    .put("owner", "helm")
                    .put("name", storage.release())
                    .put("version", version)
                    .put("status", status);
            Base64.Encoder base64 = Base64.getEncoder();
            secret.putObject("data")
                    .put(
                            "release",
                            base64.encodeToString(base64.encode(body.toString().getBytes(UTF_8))));
            return secret;
        }

        private String flag(String name) {
            return words.stream()
                    .filter(word -> word.startsWith(name + "="))
                    .findFirst()
                    .orElseThrow()
                    .substring(name.length() + 1);
        }
    }

    private static ObjectNode blank(ObjectId id) {
        ObjectNode object = Json.object().put("apiVersion", id.apiVersion()).put("kind", id.kind());
        object.putObject("metadata").put("namespace", id.namespace()).put("name", id.name());
        return object;
    }
}
