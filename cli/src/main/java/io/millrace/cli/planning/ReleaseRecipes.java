package io.millrace.cli.planning;

import io.millrace.cli.chart.Charts;
import io.millrace.cli.chart.LocalChart;
import io.millrace.cli.install.LocalSources;
import io.millrace.cli.local.LocalBuilder;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.SidePool;
import io.millrace.reconciler.OfflineRenders;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the inputs of one HelmRelease: its values and its chart. */
final class ReleaseRecipes {
    private static final Pattern USES_VERSION = Pattern.compile("\\.Chart\\b(?!\\.(Name|AppVersion))");
    private static final Pattern ASKS_CLUSTER =
            Pattern.compile("\\blookup\\s+[\"($.]|\\.Release\\.(Revision|IsUpgrade|IsInstall)");
    private static final Pattern TELLS_TIME = Pattern.compile("(\\{\\{-?|[(=]|\\bdate\\w*\\s+\"[^\"\\n]*\")\\s*now\\b");

    /** A chart in a source's files, and the spec of its HelmChart. {@code withheld} says why newer files are not released. */
    record Packaged(JsonNode spec, LocalChart files, Optional<String> withheld) {}

    /** {@code digest} changes with all of the chart that can change a render. */
    private record Chart(
            String digest, String text, Optional<Packaged> packaged, SidePool.Task<Charts.Unpacked> unpacked) {}

    private final Recipes recipes;
    private final Recipes.Tools tools;
    private final References around;
    private final List<String> doubts = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    ReleaseRecipes(Recipes recipes, References around) {
        this.recipes = recipes;
        this.tools = recipes.tools();
        this.around = around;
    }

    Recipe of(ObjectNode object, Optional<Packaged> earlier) throws IOException, InterruptedException {
        HelmRelease unit = tools.defaults().applyTo(LocalBuilder.parseRelease(object, "its spec"));
        ReleaseValues values = new ReleaseValues(unit, around, tools.placeholders(), doubts);
        Chart chart = chart(object, unit, earlier);
        if (ASKS_CLUSTER.matcher(chart.text()).find()) {
            notes.add("its chart asks what the cluster or the release holds, and is rendered as a first install");
        }
        if (chart.text().contains("now") && TELLS_TIME.matcher(chart.text()).find()) {
            notes.add("its chart reads the clock");
        }
        // The rest of the spec calls for no upgrade, so what is random in the chart stays as it is.
        String given = ((ObjectNode) object.path("spec"))
                        .deepCopy()
                        .retain(
                                "values",
                                "postRenderers",
                                "postRenderStrategy",
                                "commonMetadata",
                                "releaseName",
                                "targetNamespace",
                                "storageNamespace",
                                "kubeConfig")
                + values.text();
        return new Recipe(
                Digests.of(unit.key() + given + chart.digest()),
                Mentions.ofRelease(unit, chart.text(), given),
                doubts,
                notes,
                Set.of(),
                chart.packaged(),
                Recipe.excusing(why -> excuses(chart, why), () -> {
                    Charts.Unpacked unpacked = chart.unpacked().call();
                    return tools.renders().render(unit, unpacked.root(), unpacked.revision(), values);
                }));
    }

    /** A chart may refuse to render for lack of a value, an object or an API that the cluster has. */
    private List<String> excuses(Chart chart, String why) {
        return doubts.isEmpty()
                        && why.contains("execution error")
                        && (chart.text().contains(".APIVersions")
                                || ASKS_CLUSTER.matcher(chart.text()).find())
                ? List.of("its chart asks the cluster; see --api-versions")
                : why.matches("(?s).*(parse error at|spec\\.postRenderers).*") ? List.of() : doubts;
    }

    private Chart chart(ObjectNode object, HelmRelease unit, Optional<Packaged> earlier)
            throws IOException, InterruptedException {
        SubjectKey key = unit.sourceKey();
        if (key.kind().equals("OCIRepository")) {
            JsonNode source = source(key);
            return whole(fetch(source, () -> tools.charts().artifact(source)));
        }
        if (key.kind().equals("ExternalArtifact")) {
            LocalSources.Unpacked made = recipes.local(key, around)
                    .orElseThrow(() -> new Recipe.OutOfReach(key + " is not made from this checkout alone"));
            String digest = LocalChart.of(made.files(), Json.object()).digest();
            notes.add("the digest in its chart's version is not the real one");
            return whole(new Charts.Unpacked(made.root(), made.files(), digest, digest));
        }
        JsonNode spec = object.path("spec").has("chartRef") ? source(key).path("spec") : Charts.specOf(object);
        SubjectKey from =
                new SubjectKey(Json.text(spec, "/sourceRef/kind"), key.namespace(), Json.text(spec, "/sourceRef/name"));
        if (from.kind().equals("HelmRepository")) {
            JsonNode source = source(from);
            return whole(fetch(source, () -> tools.charts().pull(spec, source)));
        }
        Optional<LocalSources.Unpacked> local = recipes.local(from, around);
        if (local.isPresent()) {
            return packaged(spec, local.get().files(), recipes.checkout().revision(), earlier);
        }
        JsonNode source = source(from);
        Charts.Unpacked fetched = fetch(source, () -> tools.charts().artifact(source));
        return packaged(spec, fetched.files(), fetched.revision(), earlier);
    }

    private Chart packaged(JsonNode spec, FileTree source, String revision, Optional<Packaged> earlier)
            throws IOException, InterruptedException {
        LocalChart found = LocalChart.of(source, spec);
        boolean stamped = Json.text(spec, "/reconcileStrategy").equals("Revision");
        LocalChart files = earlier.filter(old -> !stamped
                        && old.spec().equals(spec)
                        && old.files().release().equals(found.release()))
                .map(Packaged::files)
                .orElse(found);
        Optional<String> withheld = Optional.of("the files of the chart " + found.release()
                        + " change and its version does not, so they are not released")
                .filter(unused -> !files.digest().equals(found.digest()));
        SidePool.Task<Charts.Unpacked> pack = () -> tools.charts().pack(spec, files, stamped ? revision : "");
        String text = files.text().isPresent()
                ? files.text().get()
                : OfflineRenders.textOf(pack.call().root());
        // Each commit upgrades such a release, but few charts show that in their objects.
        boolean follows = stamped
                && (USES_VERSION.matcher(text).find()
                        || text.matches("(?s).*\\b(rand[A-Z]|uuidv4|gen(CA|Self|Signed|Private)).*"));
        return new Chart(
                files.digest() + spec.path("valuesFiles") + (follows ? revision : ""),
                text,
                Optional.of(new Packaged(spec, files, withheld)),
                pack);
    }

    private Chart whole(Charts.Unpacked unpacked) throws IOException, InterruptedException {
        return new Chart(
                unpacked.digest() + unpacked.revision(),
                tools.chartTexts().get(unpacked.digest(), () -> OfflineRenders.textOf(unpacked.root())),
                Optional.empty(),
                () -> unpacked);
    }

    private JsonNode source(SubjectKey key) throws IOException {
        List<String> lacking = new ArrayList<>();
        return Recipes.holder(References.idOf(key), false, around, lacking)
                .orElseThrow(() -> new Recipe.OutOfReach(lacking.get(0)));
    }

    private static Charts.Unpacked fetch(JsonNode source, SidePool.Task<Charts.Unpacked> fetch)
            throws IOException, InterruptedException {
        try {
            return fetch.call();
        } catch (Refusal e) {
            String why = ObjectId.of(source) + ": " + Texts.describe(e);
            if (Charts.needsCredentials(source) || Placeholders.areIn(source)) {
                throw new Recipe.OutOfReach(why + " (a plan uses no credentials)");
            }
            throw new Refusal(why);
        }
    }
}
