-- The ids will pass 2^32 next year.
ALTER TABLE orders
  MODIFY id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT;
