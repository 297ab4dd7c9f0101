/**
 * Docent in a Spring Boot 4 application: the client as a bean, config, discovery, Spring
 * Integration's locks and leaders, and jobs that run {@linkplain dev.docent.spring.OncePerFleet
 * once in a fleet}. Each part switches on when its Spring library is on the class path.
 */
@NullMarked
package dev.docent.spring;

import org.jspecify.annotations.NullMarked;
