/**
 * Who is alive, and where. A {@link dev.docent.membership.GroupMember} joins a group and a {@link
 * dev.docent.membership.GroupView} watches one. {@link dev.docent.membership.ServiceRegistry} does
 * the same for the addresses behind a service's name, and a {@link
 * dev.docent.membership.PersistentNode} keeps any one node in place.
 */
@NullMarked
package dev.docent.membership;

import org.jspecify.annotations.NullMarked;
