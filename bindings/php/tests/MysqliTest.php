<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use mysqli;
use mysqli_sql_exception;

use function Fiscalhook\firstTime;
use function Fiscalhook\firstTimeSchema;
use function Fiscalhook\once;

/** What is particular to mysqli, with its errors turned off as WordPress has them. */
final class MysqliTest extends TestCase
{
    private mysqli $db;

    protected function setUp(): void
    {
        $this->db = Layer::mysqli();
        $this->db->query(firstTimeSchema('mysql'));
        $this->db->query('CREATE TEMPORARY TABLE invoices (ref TEXT)');
        mysqli_report(MYSQLI_REPORT_OFF);
    }

    protected function tearDown(): void
    {
        self::assertSame(MYSQLI_REPORT_OFF, (new \mysqli_driver())->report_mode);
        mysqli_report(MYSQLI_REPORT_ERROR | MYSQLI_REPORT_STRICT);
        $this->db->close();
    }

    public function testFirstTimeNeedsATransactionHoweverItBegan(): void
    {
        $event = self::event();
        self::assertFails('invalid_config', fn () => firstTime($this->db, $event, 'a'), 'inside the transaction');
        $this->db->query('START TRANSACTION');
        self::assertSame([true, false], [firstTime($this->db, $event, 'a'), firstTime($this->db, $event, 'a')]);
        $this->db->rollback();
        $this->db->autocommit(false);
        self::assertTrue(firstTime($this->db, $event, 'a'));
    }

    public function testOnceRefusesAnOpenTransactionWhichBeginWouldCommit(): void
    {
        $this->db->begin_transaction();
        $this->db->query("INSERT INTO invoices VALUES ('mine')");
        self::assertFails('invalid_config', fn () => once($this->db, self::event(), 'a', self::fail(...)), 'open');
        self::assertSame(1, $this->invoices());
        $this->db->rollback();
        self::assertSame(0, $this->invoices());
    }

    /**
     * @testWith ["DELETE FROM absent"]
     *           ["ROLLBACK"]
     */
    public function testWorkThatFailsQuietlyIsNotTakenForDone(string $statement): void
    {
        $event = self::event();
        $insert = fn (mysqli $db) => $db->query("INSERT INTO invoices VALUES ('a')");
        $attempt = fn () => once($this->db, $event, 'a', fn ($db) => [$insert($db), $db->query($statement)]);
        self::assertInstanceOf(mysqli_sql_exception::class, self::thrownBy($attempt));
        self::assertSame([true, 1], [once($this->db, $event, 'a', $insert), $this->invoices()]);
    }

    public function testFirstTimeWorksInsideOnce(): void
    {
        $event = self::event();
        self::assertTrue(once($this->db, $event, 'a', fn ($db) => self::assertTrue(firstTime($db, $event, 'b'))));
    }

    public function testAnotherErrorIsNeverTakenForARepeat(): void
    {
        $this->db->query('START TRANSACTION READ ONLY');
        $this->expectException(mysqli_sql_exception::class);
        firstTime($this->db, self::event(), 'a');
    }

    private function invoices(): int
    {
        return $this->db->query('SELECT * FROM invoices')->num_rows;
    }
}
