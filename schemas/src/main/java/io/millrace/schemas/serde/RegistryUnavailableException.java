package io.millrace.schemas.serde;

import org.apache.kafka.common.errors.RetriableException;

/** The schema registry gave no usable answer. The record is not at fault, so it is tried again and never skipped. */
public final class RegistryUnavailableException extends RetriableException {
    private static final long serialVersionUID = 1L;

    RegistryUnavailableException(String message) {
        super(message);
    }
}
