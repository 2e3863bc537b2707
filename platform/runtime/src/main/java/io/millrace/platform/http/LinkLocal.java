package io.millrace.platform.http;

import java.net.InetAddress;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** The addresses at which a node or its cloud serves credentials. */
public final class LinkLocal {
    /** The metadata services outside the link-local ranges: Alibaba's, Azure's, Oracle's, and AWS's and Google's on IPv6. */
    private static final Pattern METADATA =
            Pattern.compile("646464c8|a83f8110|c00000c0|fd000ec20{20}.{4}|fd2000ce0{20}0254");

    /** IPv6 addresses that stand for an IPv4 one: compatible, mapped, and NAT64. */
    private static final Pattern EMBEDDING = Pattern.compile("^(0{24}|0{20}ffff|0064ff9b0{16})");

    private LinkLocal() {}

    public static boolean covers(InetAddress address) {
        String hex = EMBEDDING
                .matcher(HexFormat.of().formatHex(address.getAddress()))
                .replaceFirst("");
        return address.isLinkLocalAddress()
                || hex.matches("a9fe.{4}")
                || METADATA.matcher(hex).matches();
    }
}
