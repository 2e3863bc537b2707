package io.millrace.platform.cluster;

/**
 * What the operator allows units to act as.
 *
 * @param defaultServiceAccount for a unit that names none; empty for Millrace's own credentials
 * @param exec whether a unit's kubeconfig may run a program
 * @param files whether it may name files
 * @param skippedTls whether it may do without checking the server's certificate
 */
public record Tenancy(String defaultServiceAccount, boolean exec, boolean files, boolean skippedTls) {}
