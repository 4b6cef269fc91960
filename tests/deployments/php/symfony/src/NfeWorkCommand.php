<?php

declare(strict_types=1);

namespace App;

use Fiscalhook\Receiver;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

// manual: AsCommand
