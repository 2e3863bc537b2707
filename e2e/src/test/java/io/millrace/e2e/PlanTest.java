package io.millrace.e2e;

import static io.millrace.e2e.PlanCheckout.changes;
import static io.millrace.e2e.PlanCheckout.findings;
import static io.millrace.e2e.PlanCheckout.unit;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sandbox.git.GitFolder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** {@code millrace plan} for Kustomizations, with no cluster. */
class PlanTest {
    private static final String SHOP = "prune: true, targetNamespace: shop";

    private PlanCheckout checkout;
    private GitFolder git;

    @BeforeEach
    void makeACheckout(@TempDir Path folder) throws Exception {
        checkout = PlanCheckout.in(folder);
        git = checkout.git();
    }

    @Test
    void aChangeIsFollowedThroughProposedSpecsVariablesAndGenerators() throws Exception {
        String variables = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}, ";
        git.write("cluster/sync.yaml", unit("flux-system", "cluster", "prune: true"))
                .write(
                        "cluster/units.yaml",
                        unit("apps", "apps", "prune: true")
                                + unit("settings", "settings", "prune: true, targetNamespace: flux-system")
                                + unit("more", "more", "prune: true, targetNamespace: flux-system")
                                + unit("made", "", SHOP)
                                        .replace("GitRepository, name: flux-system", "ExternalArtifact, name: made"))
                .write(
                        "cluster/generator.yaml",
                        "{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: g, namespace: flux-system}, spec: {sources: [{alias: repo, kind: GitRepository, name: flux-system}], artifacts: [{name: made, copy: [{from: '@repo/parts/**', to: '@artifact/'}]}]}}")
                .write("parts/part.yaml", Team.configMap("part", "1"))
                .write("settings/map.yaml", Team.configMap("settings", "blue"))
                .write("more/map.yaml", Team.configMap("steady", "v1"))
                .write(
                        "apps/web.yaml",
                        unit(
                                "web",
                                "web",
                                variables.replace("]", ", {kind: ConfigMap, name: steady-not, optional: true}]")
                                        + SHOP))
                .write(
                        "web/kustomization.yaml",
                        "{resources: [web.yaml, old.yaml], configMapGenerator: [{name: conf, literals: [a=1]}]}")
                .write("web/web.yaml", Team.deployment("${key}"))
                .write("web/old.yaml", Team.configMap("old", "1"))
                .write(".gitignore", "private.yaml\n")
                .commit("Base");
        git.write("more/private.yaml", Team.configMap("ignored", "1"));
        assertThat(checkout.text(0)).startsWith("Plan: no changes (6 units, against ");

        git.write("settings/map.yaml", Team.configMap("settings", "green"))
                .write("parts/part.yaml", Team.configMap("part", "2"))
                .write(
                        "apps/web.yaml",
                        unit("web", "web", variables + "commonMetadata: {labels: {tier: prod}}, " + SHOP))
                .write(
                        "web/kustomization.yaml",
                        "{resources: [web.yaml], configMapGenerator: [{name: conf, literals: [a=2]}]}");
        String text = checkout.text(1);
        assertThat(text)
                .startsWith("Deleted:\n- ConfigMap/shop/conf-")
                .containsSubsequence(
                        "- ConfigMap/shop/old [Kustomization/flux-system/web]\n",
                        "Created:\n+ ConfigMap/shop/conf-",
                        "~ Kustomization/flux-system/web [Kustomization/flux-system/apps]\n|   spec.commonMetadata.labels.tier\n+     \"prod\"\n",
                        "~ ConfigMap/shop/part [Kustomization/flux-system/made]\n|   data.key\n-     \"1\"\n+     \"2\"\n",
                        "~ Deployment/shop/web [Kustomization/flux-system/web]\n|   metadata.labels.tier\n",
                        "|   spec.template.spec.containers[name=app].image\n-     \"example.com/web:blue\"\n+     \"example.com/web:green\"\n",
                        "Plan: 2 to delete, 1 to create, 4 to change");
        assertThat(git.run("status", "--porcelain").lines()).hasSize(4);
    }

    @Test
    void aSubmoduleThatMovesIsAChangeThatIsNotKnown() throws Exception {
        git.write("cluster/map.yaml", Team.configMap("a", "1")).commit("First");
        Files.createDirectory(Path.of(git.run("rev-parse", "--show-toplevel").strip(), "vendor"));
        git.run("update-index", "--add", "--cacheinfo", "160000," + "1".repeat(40) + ",vendor");
        git.commit("Base");
        git.run("update-index", "--cacheinfo", "160000," + "2".repeat(40) + ",vendor");
        assertThat(checkout.text(1)).contains("the submodule vendor changes");
    }

    @Test
    void onlyWhatWouldBeDeletedIsCalledDeleted() throws Exception {
        String kept =
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}";
        String staying = unit("a", "a", SHOP)
                + unit("b", "b", SHOP)
                + unit("twin", "twin", SHOP)
                + unit("lax", "lax", "prune: false")
                + unit("asleep", "asleep", SHOP + ", suspend: true");
        git.write(
                        "cluster/units.yaml",
                        staying
                                + unit("gone", "gone", "prune: true")
                                + unit("orphaning", "orphaning", SHOP + ", deletionPolicy: Orphan"))
                .write("gone/child.yaml", unit("child", "child", SHOP))
                .write("lax/child.yaml", unit("stray", "stray", SHOP))
                .write("lax/stays.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
                .write("a/kept.yaml", kept)
                .write("a/moves.yaml", Team.configMap("moves", "1"))
                .write("a/shared.yaml", Team.configMap("twin", "1"));
        for (String name : List.of("a", "b", "twin", "child", "stray", "orphaning", "asleep")) {
            git.write(name + "/map.yaml", Team.configMap(name, "1"));
        }
        git.commit("Base");
        git.write("cluster/units.yaml", staying)
                .delete("lax/child.yaml")
                .delete("a/kept.yaml")
                .delete("a/moves.yaml")
                .delete("a/shared.yaml")
                .write("b/moves.yaml", Team.configMap("moves", "1"))
                .write("stray/map.yaml", Team.configMap("stray", "2"))
                .write("asleep/map.yaml", Team.configMap("renamed", "1"));

        JsonNode plan = checkout.json(1);
        assertThat(changes(plan))
                .containsExactly(
                        "delete ConfigMap/child",
                        "delete Kustomization/gone",
                        "delete Kustomization/orphaning",
                        "delete Kustomization/child",
                        "orphan ConfigMap/kept",
                        "orphan Kustomization/stray",
                        "orphan ConfigMap/orphaning",
                        "change ConfigMap/moves metadata.labels[\"kustomize.toolkit.fluxcd.io/name\"]",
                        "change ConfigMap/stray data.key");
        assertThat(findings(plan))
                .containsExactly("note asleep: it is suspended, so its change waits until it is resumed");
    }

    @Test
    void secretsArePlaceholdersAndTheCheckoutsTextStaysText() throws Exception {
        String secret =
                "{apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system}, stringData: {token: %s}}";
        String sealed =
                "{apiVersion: v1, kind: Secret, metadata: {name: sealed}, data: {a: 'ENC[AES256_GCM,data:%s,type:str]'}, sops: {mac: '%1$s'}}";
        git.write(
                        "cluster/units.yaml",
                        unit(
                                "app",
                                "app",
                                SHOP
                                        + ", decryption: {provider: sops}, postBuild: {substituteFrom: [{kind: Secret, name: vars}, {kind: Secret, name: by-hand}]}"))
                .write("cluster/vars.yaml", secret.formatted("hunter-one"))
                .write("app/sealed.yaml", sealed.formatted("cipher-one"))
                .write("app/uses.yaml", Team.configMap("uses", "${token} ${elsewhere}"))
                .write("app/text.yaml", Team.configMap("text", "a"))
                .commit("Base");
        git.write("cluster/vars.yaml", secret.formatted("hunter-two"))
                .write("app/sealed.yaml", sealed.formatted("cipher-two"))
                .write(
                        "app/text.yaml",
                        "{apiVersion: v1, kind: ConfigMap, metadata: {name: text}, data: {key: \"a\\n```\\r```\\n@all <img src=x>\\n::error::x\"}}");

        String markdown = checkout.text(1, "-o", "markdown");
        assertThat(markdown)
                .contains(
                        "|   data.token (secret)\n",
                        "|   data.a (secret)\n",
                        "+     \"new-value-of-a-secret-",
                        " value-from-the-cluster-",
                        "+     @all <img src=x>\n",
                        "Secret/flux-system/by-hand is not in this checkout")
                .doesNotContain("hunter", "aHVudGVy", "cipher-", "\r");
        assertThat(markdown.replaceAll("(?s)```diff\n([-+~|!] [^\n]*\n)*```\n", "")
                        .lines()
                        .filter(line -> !line.isEmpty()))
                .containsExactly(markdown.lines().findFirst().orElseThrow(), "**Changed** (4)", "**Notes** (1)");
    }

    @Test
    void aLargePlanFitsACommentWithItsDeletionsFirst() throws Exception {
        git.write("cluster/units.yaml", unit("app", "app", SHOP))
                .write("app/old.yaml", Team.configMap("old", "1"))
                .write("app/many.yaml", maps("1"))
                .commit("Base");
        git.delete("app/old.yaml").write("app/many.yaml", maps("é".repeat(100)));

        assertThat(checkout.text(1, "-o", "markdown"))
                .hasSizeBetween(50_000, 65_536)
                .containsSubsequence(
                        "1 to delete, 1500 to change",
                        "- ConfigMap/shop/old",
                        "**Changed** (1500)",
                        "Left out for lack of room: ",
                        " more");
    }

    @Test
    void whatFailsOrIsOutOfReachIsNamedAndNothingOfItIsDeleted() throws Exception {
        String foreign = unit("foreign", "x", SHOP).replace("name: flux-system}", "name: other}");
        git.write("cluster/units.yaml", unit("app", "app", SHOP) + unit("mended", "mended", SHOP) + foreign)
                .write("app/a.yaml", Team.configMap("a", "1"))
                .commit("Base");
        git.write("app/a.yaml", "kind: [").write("mended/a.yaml", Team.configMap("b", "1"));

        JsonNode plan = checkout.json(2);
        assertThat(changes(plan)).isEmpty();
        assertThat(findings(plan))
                .satisfiesExactly(
                        line -> assertThat(line).startsWith("error app: ").contains("app/a.yaml"),
                        line -> assertThat(line).startsWith("unknown mended: it renders now, and not in the base"),
                        line -> assertThat(line)
                                .startsWith(
                                        "not-planned foreign: GitRepository/flux-system/other is not this checkout"));

        Launched lost = checkout.millrace("plan", "--base=nowhere", "--path=cluster");
        assertThat(lost.exitCode()).isEqualTo(2);
        assertThat(lost.err()).contains("--base nowhere names no commit");
    }

    @Test
    @Slow
    void aRootIsFollowedToAnotherFolderAndAResourceSetToItsObjects() throws Exception {
        String set =
                "{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: set, namespace: flux-system}, spec: {inputs: [{team: %s}], resources: [{apiVersion: v1, kind: Namespace, metadata: {name: '<< inputs.team >>'}}]}}";
        git.write("cluster/sync.yaml", unit("flux-system", "cluster", "prune: true"))
                .write("cluster/set.yaml", set.formatted("red"))
                .commit("Base");
        git.write("cluster/sync.yaml", unit("flux-system", "next", "prune: true"))
                .write("next/sync.yaml", unit("flux-system", "next", "prune: true"))
                .write("next/set.yaml", set.formatted("blue"));

        assertThat(changes(checkout.json(1)))
                .containsExactly(
                        "delete Namespace/red",
                        "create Namespace/blue",
                        "change Kustomization/flux-system spec.path",
                        "change ResourceSet/set spec.inputs");
    }

    @Test
    @Slow
    void aRootOutsideItsFolderComesFromAFile() throws Exception {
        git.write(
                        "root.yaml",
                        unit("shop", "cluster", "prune: false, targetNamespace: shop")
                                .replace("name: flux-system}", "name: shop}"))
                .write("cluster/a.yaml", Team.configMap("a", "1"))
                .commit("Base");
        git.delete("cluster/a.yaml").write("cluster/b.yaml", Team.configMap("b", "1"));

        assertThat(checkout.text(1, "--source=shop", "--kustomization-file=root.yaml"))
                .contains(
                        "! ConfigMap/shop/a [Kustomization/flux-system/shop]: spec.prune is false",
                        "+ ConfigMap/shop/b");
    }

    @Test
    void noChangeHidesBehindAPlaceholderOrAnotherUnit() throws Exception {
        String from = SHOP + ", postBuild: {substituteFrom: [%s]}";
        String hand = "{kind: Secret, name: hand}";
        String variables =
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {%s: x}}";
        git.write(
                        "cluster/units.yaml",
                        unit("hand", "hand", from.formatted(hand))
                                + unit("lax", "lax", from.formatted(hand))
                                + unit("typo", "typo", from.formatted("{kind: ConfigMap, name: vars}, " + hand))
                                + unit("other", "other", "prune: true, targetNamespace: old"))
                .write("cluster/vars.yaml", variables.formatted("A"))
                .write("cluster/old.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: old}}")
                .write("hand/a.yaml", Team.configMap("t-${A}", "${STAGING}").replace("t-${A}", "'t-${A}'"))
                .write("hand/b.yaml", Team.configMap("t-${B}", "1").replace("t-${B}", "'t-${B}'"))
                .write("lax/a.yaml", Team.configMap("lax", "v${A:=one}"))
                .write("typo/a.yaml", Team.configMap("typo", "v${A}"))
                .write("typo/b.yaml", Team.configMap("shared", "1"))
                .write("other/a.yaml", Team.configMap("inside", "1"))
                .commit("Base");
        git.write("cluster/vars.yaml", variables.formatted("B"))
                .delete("cluster/old.yaml")
                .delete("hand/b.yaml")
                .write("hand/a.yaml", Team.configMap("t-${A}", "${PROD}").replace("t-${A}", "'t-${A}'"))
                .write("lax/a.yaml", Team.configMap("lax", "v${A:=two}"))
                .write("lax/b.yaml", Team.configMap("shared", "2"));

        assertThat(checkout.text(1))
                .contains(
                        "- ConfigMap/shop/t-value-from-the-cluster-",
                        "~ ConfigMap/shop/t-value-from-the-cluster-",
                        "- ConfigMap/old/inside [Kustomization/flux-system/other]: with its namespace, though its unit still renders it",
                        "-     \"vone\"\n+     \"vtwo\"\n",
                        "Kustomization/flux-system/lax and Kustomization/flux-system/typo both hold it",
                        "typo: the change removes the variable A, which it still uses");
    }

    @Test
    void anEditThatAnUnplannedUnitMayReadIsUnknown() throws Exception {
        String remote = "{resources: [units.yaml, 'http://127.0.0.1:1/x.yaml']}";
        git.write(
                        "cluster/units.yaml",
                        unit("infra", "infra", SHOP)
                                + unit("unnamed", "app", SHOP).replace("name: flux-system}", "name: fleet}"))
                .write("infra/kustomization.yaml", remote)
                .write("infra/units.yaml", unit("app", "app", SHOP))
                .write("app/a.yaml", Team.configMap("a", "1"))
                .commit("Base");
        git.write("app/a.yaml", Team.configMap("a", "2"));
        assertThat(findings(checkout.json(1)))
                .map(line -> line.replaceFirst(":.*", ""))
                .containsExactly("unknown infra", "unknown unnamed");
    }

    @Test
    void aMissingFolderAndASparseCheckoutAreRefused() throws Exception {
        git.write("cluster/flux/sync.yaml", unit("flux-system", "cluster", "prune: true"))
                .write("app/a.yaml", Team.configMap("a", "1"))
                .commit("Base");

        assertRefused(checkout.millrace("plan", "--base=HEAD", "--path=flux"), "relative to the working folder");
        git.run("sparse-checkout", "set", "cluster");
        assertRefused(checkout.plan(), "this checkout is sparse");
    }

    private static void assertRefused(Launched plan, String why) throws Exception {
        assertThat(plan.exitCode()).isEqualTo(2);
        assertThat(plan.err()).contains(why);
    }

    private static String maps(String value) {
        return IntStream.range(0, 1500)
                .mapToObj(at -> Team.configMap("map-" + at, value))
                .collect(joining("---\n"));
    }
}
