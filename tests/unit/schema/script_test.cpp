#include "schema/script.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace rowcast::schema {
namespace {

namespace fs = std::filesystem;

class Script : public testing::Test {
 protected:
  ~Script() override { fs::remove_all(folder); }

  std::string write(const std::string& name, std::string_view text = "") {
    fs::create_directories((folder / name).parent_path());
    std::ofstream{folder / name} << text;
    return folder / name;
  }

  // "table(column column) ..."
  std::string read(std::string_view text) {
    std::string outline;
    for (const auto& [name, table] : read_schema_files({write("a.sql", text)}, {}).tables) {
      outline += name.table + '(';
      for (const Column& column : table.columns) outline += column.name + ' ';
      outline.back() = ')';
    }
    return outline;
  }

  std::string listed(std::initializer_list<const char*> names) {
    fs::remove_all(folder);
    for (const char* name : names) write(name);
    std::string list;
    for (const std::string& file : list_sql_files({folder}))
      list += fs::path{file}.lexically_relative(folder).string() + ' ';
    return list;
  }

  fs::path folder = fs::temp_directory_path() / ("rowcast-script-" + std::to_string(getpid()));
};

TEST_F(Script, FoldersAreInNaturalOrderWithoutUndoScripts) {
  EXPECT_EQ(listed({"V10__a.sql", "V2__b.SQL", "V2.1__c.sql", "old/V1__d.sql", "U2__b.sql", "R__v.sql",
                    "V3__scale_down.sql", "notes.txt"}),
            "old/V1__d.sql V2__b.SQL V2.1__c.sql V3__scale_down.sql V10__a.sql R__v.sql ");
  EXPECT_EQ(listed({"10_a.up.sql", "10_a.down.sql", "009_b_up.sql", "009_b_down.sql"}),
            "009_b_up.sql 10_a.up.sql ");
  EXPECT_EQ(listed({"20_b/migration.sql", "20_b/down.sql", "3_a/migration.sql", ".git/x.sql"}),
            "3_a/migration.sql 20_b/migration.sql ");
}

TEST_F(Script, ReadsWhatMigrationToolsEmit) {
  EXPECT_EQ(read("--liquibase formatted sql\n--changeset a:1\nCREATE TABLE t (id INT AUTO_INCREMENT NOT "
                 "NULL, CONSTRAINT PK_T PRIMARY KEY (id));\n"
                 "--rollback DROP TABLE t;\n--changeset a:2 endDelimiter://\nCREATE PROCEDURE p() BEGIN DROP "
                 "TABLE t; END//\n"
                 "--changeset a:3\nALTER TABLE t ADD b BIT(1) DEFAULT 0 NULL;"),
            "t(id b)");
  EXPECT_EQ(read("BEGIN;\n--\n-- Create model\n--\nCREATE TABLE `t` (`id` bigint AUTO_INCREMENT NOT NULL "
                 "PRIMARY KEY, `n` integer UNSIGNED NOT NULL CHECK (`n` >= 0));\n"
                 "ALTER TABLE `t` ADD COLUMN `u` bigint NULL , ADD CONSTRAINT `f` FOREIGN KEY (`u`) "
                 "REFERENCES `t`(`id`);\nCOMMIT;"),
            "t(id n u)");
  EXPECT_EQ(read("/*\n  Warnings:\n  - It's lost.\n*/\n-- CreateTable\nCREATE TABLE `User` (`id` "
                 "VARCHAR(191) NOT NULL, `at` DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),\n"
                 "UNIQUE INDEX `k`(`at`), PRIMARY KEY (`id`)) DEFAULT CHARACTER SET utf8mb4 COLLATE "
                 "utf8mb4_unicode_ci;"),
            "User(id at)");
  EXPECT_EQ(read("-- migrate:up\nCREATE TABLE t (a INT);\n-- migrate:down\nDROP TABLE t;"), "t(a)");
  EXPECT_EQ(read("-- +goose Up\nCREATE TABLE t (a INT);\n\n-- +goose Down\nDROP TABLE t;"), "t(a)");
}

TEST_F(Script, ARoutinesBodyChangesNothing) {
  EXPECT_EQ(read("CREATE TABLE t (a INT); CREATE PROCEDURE p() BEGIN IF 1 THEN SELECT CASE WHEN 1 THEN 2 "
                 "END; END IF; DROP TABLE t; END; ALTER TABLE t ADD b INT"),
            "t(a b)");
  EXPECT_EQ(read("delimiter $$\nCREATE TABLE t (a INT)$$\nCREATE PROCEDURE p() BEGIN DROP TABLE t; "
                 "END$$\nDELIMITER ;\nALTER TABLE t ADD b INT;"),
            "t(a b)");
}

TEST_F(Script, TemporaryTablesAndViewsAreNoTables) {
  EXPECT_EQ(read("CREATE TABLE t (a INT); CREATE TEMPORARY TABLE x SELECT 1; ALTER TABLE x ADD b INT; DROP "
                 "TABLE x; CREATE VIEW v AS SELECT 1; RENAME TABLE v TO w"),
            "t(a)");
}

TEST_F(Script, FollowsTheSqlMode) {
  EXPECT_EQ(
      read(
          R"(SET sql_mode = 'NO_BACKSLASH_ESCAPES'; CREATE TABLE t (a CHAR(1) DEFAULT '\'); SET sql_mode = @old; ALTER TABLE t ADD b CHAR(1) DEFAULT '\'')"),
      "t(a b)");
}

TEST_F(Script, DdlIsNeverPassedOver) {
  for (const char* text :
       {"SET @s = IF(1, 'ALTER TABLE t ADD b INT', 'DO 0'); PREPARE s FROM @s; EXECUTE s",
        "CREATE PROCEDURE p() BEGIN ALTER TABLE t ADD b INT; END; CALL p()", "CREATE TABLE u SELECT 1",
        "CRATE TABLE u (a INT)", "CREATE TABEL u (a INT)", "CREATE TABLE u (a INT) CREATE TABLE v (a INT)",
        "source other.sql", "CREATE PROCEDURE p() BEGIN DO 1; CREATE TABLE u (a INT)",
        "INSERT INTO t VALUES (1)\nALTER TABLE t ADD b INT;", "UPDATE t SET a = 1\nDROP TABLE t;",
        "CREATE VIEW v AS SELECT 1\n  alter table t ADD b INT"}) {
    EXPECT_THROW(read(std::string{"CREATE TABLE t (a INT);"} + text), SqlError) << text;
  }
}

TEST_F(Script, StatementsMayStraddleTheReadBuffer) {
  for (std::size_t padding = 65470; padding < 65540; ++padding) {
    EXPECT_EQ(read("INSERT INTO t VALUES ('" + std::string(padding, 'x') +
                   "\\';'); /* ; */ -- '\nCREATE TABLE `t;` (a INT);"),
              "t;(a)")
        << padding;
  }
}

}  // namespace
}  // namespace rowcast::schema
