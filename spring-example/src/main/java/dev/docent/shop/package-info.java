/** A small shop on every part of the starter. */
@NullMarked
package dev.docent.shop;

import org.jspecify.annotations.NullMarked;
