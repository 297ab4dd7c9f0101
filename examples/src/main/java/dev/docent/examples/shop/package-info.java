/**
 * One small service, written on Curator and on Docent. The two keep the same nodes, so a fleet can
 * run both while it moves.
 */
@NullMarked
package dev.docent.examples.shop;

import org.jspecify.annotations.NullMarked;
