package io.millrace.cli.install;

import com.google.common.io.Files;
import io.millrace.cli.flux.Repository;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A kustomization file, and the documents in the repository that it leads to, its own among them. */
record Overlay(Repository.Document top, List<Repository.Document> documents) {
    /** Those of the kustomization files {@code among} these that none of the others leads to. */
    static List<Overlay> outermost(Repository repository, List<Repository.Document> among) {
        Map<String, List<Repository.Document>> byName = repository.documents().stream()
                .collect(Collectors.groupingBy(
                        document -> nameOf(document.isKustomization() ? document.folder() : document.file())));
        List<Overlay> all = among.stream()
                .filter(Repository.Document::isKustomization)
                .map(top -> new Overlay(top, reached(top, byName)))
                .toList();
        Set<String> inner = all.stream()
                .flatMap(overlay -> overlay.documents().stream().skip(1))
                .map(Repository.Document::file)
                .collect(Collectors.toSet());
        return all.stream()
                .filter(overlay -> !inner.contains(overlay.top().file()))
                .toList();
    }

    private static List<Repository.Document> reached(
            Repository.Document top, Map<String, List<Repository.Document>> byName) {
        List<Repository.Document> found = new ArrayList<>(List.of(top));
        Set<String> seen = new HashSet<>(Set.of(nameOf(top.folder())));
        for (int at = 0; at < found.size(); at++) {
            Repository.Document next = found.get(at);
            Stream.of("resources", "bases", "components")
                    .filter(field -> next.isKustomization())
                    .flatMap(field -> next.content().path(field).valueStream())
                    .map(reference -> nameOf(next.folder() + reference.asString("")))
                    .filter(seen::add)
                    .forEach(name -> found.addAll(byName.getOrDefault(name, List.of())));
        }
        return found;
    }

    static String nameOf(String path) {
        return Files.simplifyPath(path);
    }
}
