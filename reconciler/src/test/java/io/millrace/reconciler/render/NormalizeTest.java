package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.yaml.YamlReader;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class NormalizeTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        v1 | PersistentVolumeClaim | spec: {volumeName: '', storageClassName: '', selector: null} | spec: {storageClassName: ''}
        v1 | Service | spec: {clusterIP: '', externalIPs: [], ports: [{port: 1, nodePort: 0}]} | spec: {ports: [{port: 1}]}
        v1 | ServiceAccount | secrets: [], automountServiceAccountToken: false | automountServiceAccountToken: false
        v1 | ConfigMap | data: {a: ''}, binaryData: {} | data: {a: ''}
        apps/v1 | Deployment | spec: {replicas: 0, paused: false, template: {spec: {volumes: [{emptyDir: {}}]}}} | spec: {replicas: 0, template: {spec: {volumes: [{emptyDir: {}}]}}}
        networking.k8s.io/v1 | NetworkPolicy | spec: {podSelector: {}, ingress: [{}], egress: []} | spec: {podSelector: {}, ingress: [{}]}
        admissionregistration.k8s.io/v1 | MutatingWebhookConfiguration | webhooks: [{clientConfig: {caBundle: ''}}] | webhooks: [{clientConfig: {}}]
        rbac.authorization.k8s.io/v1 | ClusterRole | aggregationRule: {}, rules: [] | aggregationRule: {}
        rbac.authorization.k8s.io/v1 | ClusterRole | rules: [] | rules: []
        example.com/v1 | Service | spec: {clusterIP: '', list: []} | spec: {clusterIP: '', list: []}
        """)
    void aBuiltInKindLosesOnlyWhatMeansNothing(String apiVersion, String kind, String written, String applied)
            throws Exception {
        ObjectNode object = object(apiVersion, kind, written);

        Normalize.apply(object);

        assertThat(object).isEqualTo(object(apiVersion, kind, applied));
    }

    private static ObjectNode object(String apiVersion, String kind, String fields) throws Exception {
        return (ObjectNode) YamlReader.read(
                        "{apiVersion: %s, kind: %s, %s}"
                                .formatted(apiVersion, kind, fields)
                                .getBytes(UTF_8),
                        "test")
                .get(0)
                .content();
    }
}
