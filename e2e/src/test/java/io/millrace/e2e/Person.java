package io.millrace.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Somebody who approves in one team's namespace. A service account stands in, since the API server really authenticates it. */
final class Person {
    final String name;

    private final Rig rig;
    private final Team team;
    private final Team home;
    private final String account;
    private final Map<String, String> environment;

    /** They are in the {@link #groupOf group of} {@code home}. */
    Person(Rig rig, Team team, Team home, String account) throws Exception {
        this.rig = rig;
        this.team = team;
        this.home = home;
        this.account = account;
        name = "system:serviceaccount:" + home.namespace + ":" + account;
        home.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: " + account + "}}");
        bind("RoleBinding", "millrace-approver");
        environment = new HashMap<>(rig.sandbox.environment());
        environment.put(
                "KUBECONFIG",
                Installed.kubeconfig(
                                rig.sandbox,
                                home.namespace,
                                account,
                                rig.folder.resolve(home.namespace + "-" + account + ".kubeconfig"))
                        .toString());
    }

    static String groupOf(Team home) {
        return "system:serviceaccounts:" + home.namespace;
    }

    void bind(String kind, String role) throws Exception {
        team.apply(
                "{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s-%s-%s}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %2$s}, subjects: [{kind: ServiceAccount, namespace: %3$s, name: %4$s}]}"
                        .formatted(kind, role, home.namespace, account));
    }

    /** Runs {@code millrace} in the team's namespace. */
    Launched run(String... words) throws IOException {
        return Launched.millrace(
                rig.folder,
                environment,
                Stream.concat(Stream.of(words), Stream.of("-n", team.namespace)).toArray(String[]::new));
    }

    /** Creates an object without the command. */
    void create(String yaml) throws Exception {
        try (Cluster cluster = Cluster.fromKubeconfig(Path.of(environment.get("KUBECONFIG")), rig.sandbox.vertx())) {
            ObjectNode object = (ObjectNode)
                    YamlReader.read(yaml.getBytes(UTF_8), "test").get(0).content();
            object.withObjectProperty("metadata").put("namespace", team.namespace);
            cluster.asMillrace().create(object, "tester");
        }
    }
}
