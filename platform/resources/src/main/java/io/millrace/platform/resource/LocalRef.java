package io.millrace.platform.resource;

import io.fabric8.generator.annotation.Required;

/** Names an object in the resource's own namespace. */
public record LocalRef(@Required String name) {}
