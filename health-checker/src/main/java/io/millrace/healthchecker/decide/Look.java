package io.millrace.healthchecker.decide;

import io.millrace.events.Holdback;
import io.millrace.platform.resource.ObjectId;
import java.util.List;
import java.util.Map;

/**
 * What one look at a unit's workloads found.
 *
 * @param intents for each object that exists, a text that changes whenever it is asked to become something else
 */
public record Look(int checked, List<Holdback> holdbacks, Map<ObjectId, String> intents) {}
