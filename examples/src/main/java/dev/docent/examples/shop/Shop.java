package dev.docent.examples.shop;

import java.io.Closeable;
import java.util.List;
import java.util.OptionalLong;

/** One process of a shop. All of them sell from one stock, and one of them leads. */
public interface Shop extends Closeable {
  String LOCKS = "/shop/locks/";
  String STOCK = "/shop/stock";
  String ORDERS = "/shop/orders";
  String ELECTION = "/shop/election";
  String SERVICES = "/services";
  String NAME = "shop";

  /** What a process tells the others about itself. */
  record Details(String zone) {}

  /** Sets how many of an item there are. */
  void stock(String item, int count) throws Exception;

  /** Sells one, and returns the order's number; empty if it is sold out. */
  OptionalLong order(String item) throws Exception;

  /** How many there are, answered locally. It may lag. */
  int inStock(String item);

  /** The ids of the processes in this one's zone, itself included, sorted. It may lag. */
  List<String> neighbours() throws Exception;

  boolean isLeader();
}
