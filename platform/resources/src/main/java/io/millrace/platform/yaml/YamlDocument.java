package io.millrace.platform.yaml;

import tools.jackson.databind.JsonNode;

/**
 * One document of a YAML file.
 *
 * @param line where its content starts, from 1
 * @param repeatedKeyLine where a mapping first repeats a key, or 0; the later value stands in {@code content}
 * @param unambiguous whether it is known to keep to the YAML that every reader takes alike
 */
public record YamlDocument(JsonNode content, int line, int repeatedKeyLine, boolean unambiguous) {}
