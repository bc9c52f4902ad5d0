-- rowcast:accept type orders.note The shop has cut notes at 100 characters since 2021.
ALTER TABLE orders MODIFY note VARCHAR(100);
