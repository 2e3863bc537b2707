package io.millrace.platform.resource;

import java.util.List;

/**
 * What a unit's render depends on. It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param generation that of the unit's spec
 * @param digest names the render, and so its variables and values too; empty until the inputs have been rendered
 */
public record Inputs(long generation, List<UnitLedger.Revision> sources, String digest) {
    public Inputs {
        sources = Specs.orEmpty(sources);
        digest = Specs.or(digest, "");
    }
}
