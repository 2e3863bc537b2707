package io.millrace.e2e.simulation;

import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.memory.Harness;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The simulated units, each after the one that it depends on. */
enum App {
    TRUST(Bundle.class, null, """
            apiVersion: trust.cert-manager.io/v1alpha1
            kind: Bundle
            metadata: {name: trust}
            spec:
              sources: [{configMap: {name: roots, key: value}}]
              target: {configMap: {key: value}, namespaceSelector: {matchLabels: {trust: given}}}
            """),
    BASE(Kustomization.class, TRUST, """
            apiVersion: kustomize.toolkit.fluxcd.io/v1
            kind: Kustomization
            metadata: {name: base, annotations: {millrace.io/depends-on: Bundle/trust}}
            spec: {sourceRef: {kind: GitRepository, name: git}, path: base, interval: 2m, timeout: 30s, prune: true, wait: true}
            """),
    WEB(Kustomization.class, BASE, """
            apiVersion: kustomize.toolkit.fluxcd.io/v1
            kind: Kustomization
            metadata: {name: web}
            spec:
              sourceRef: {kind: GitRepository, name: git}
              dependsOn: [{name: base}]
              path: web
              interval: 2m
              timeout: 30s
              prune: true
              wait: true
            """),
    CHART(HelmRelease.class, BASE, """
            apiVersion: helm.toolkit.fluxcd.io/v2
            kind: HelmRelease
            metadata: {name: chart, annotations: {millrace.io/depends-on: Kustomization/base}}
            spec:
              chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: git}}}
              interval: 2m
              timeout: 30s
              driftDetection: {mode: enabled}
              install: {remediation: {retries: -1}}
              upgrade: {remediation: {retries: -1}}
            """);

    final Class<? extends Unit> type;
    final @Nullable App dependency;
    final String manifest;

    App(Class<? extends Unit> type, @Nullable App dependency, String manifest) {
        this.type = type;
        this.dependency = dependency;
        this.manifest = manifest;
    }

    static App of(SubjectKey unit) {
        return valueOf(unit.name().toUpperCase(Locale.ROOT));
    }

    /** The unit's name, and that of its folder. */
    String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** All objects that it may ever have. */
    List<ObjectId> objects() {
        return Stream.of("a", "b", "c")
                .map(name -> this == TRUST
                        ? ObjectId.of("v1", "ConfigMap", name, word())
                        : ObjectId.of("example.com/v1", "Widget", Harness.NAMESPACE, word() + "-" + name))
                .toList();
    }
}
