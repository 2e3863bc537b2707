package io.millrace.cli;

import io.millrace.platform.resource.Crds;
import io.millrace.platform.text.Json;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace crds}. */
@Command(
        name = "crds",
        description = "Print the CRDs, for a cluster that does not have Flux's.",
        footer = "%nExample: millrace crds | kubectl apply --server-side -f -")
final class CrdsCommand implements Runnable {
    @Option(names = "--own", description = "Print only those of millrace.io, for a cluster that has Flux's.")
    private boolean own;

    @Override
    public void run() {
        DumperOptions options = new DumperOptions();
        options.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
        options.setExplicitStart(true);
        System.out.print(new Yaml(options)
                .dumpAll((own ? Crds.own() : Crds.all())
                        .stream()
                                .map(crd -> Json.parse(crd.toString(), Object.class))
                                .iterator()));
    }
}
